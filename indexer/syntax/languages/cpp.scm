(class_specifier name: (type_identifier) @name body: (_) @body) @class
(_ name: (type_identifier) @name (base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)) @class
(alias_declaration name: (_) @name type: (_) @base) @class
(field_declaration declarator: (_) @declarator default_value: (number_literal) (#match? @declarator "\\(")) @variable @abstract
(optional_parameter_declaration type: (_) @type declarator: (_) @declarator) @variable @parameter
(for_range_loop type: (_) @type declarator: (_) @declarator @variable right: (_) @items)
(type_parameter_declaration (type_identifier) @name) @variable @generic

[(lambda_expression) (for_range_loop) (catch_clause)] @scope
