(class_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @class
(enum_declaration name: (_) @name body: (_) @body) @class
(annotation_type_declaration name: (_) @name body: (_) @body) @class
(record_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @class
(_ name: (identifier) @name superclass: (superclass (_) @base)) @class
(_ name: (identifier) @name [(super_interfaces (type_list (_) @base)) (extends_interfaces (type_list (_) @base))]) @class
(object_creation_expression type: (_) @base (class_body "{" @name) @body) @class
(enum_constant body: (class_body "{" @name) @body @class)

(method_declaration type: (_) @type name: (_) @name parameters: (_) @parameters body: (_)? @body) @function
(method_declaration (modifiers "abstract") name: (_) @name) @function @abstract
(interface_body (method_declaration name: (_) @name !body) @function @abstract)
(constructor_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(annotation_type_element_declaration type: (_) @type name: (_) @name) @function

(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @name value: (_)? @value)) @variable
(constant_declaration type: (_) @type declarator: (variable_declarator name: (_) @name value: (_)? @value)) @variable
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @name value: (_)? @value)) @variable
(enum_constant name: (_) @name) @variable @instance
(formal_parameter type: (_) @type name: (_) @name) @variable
(spread_parameter (variable_declarator name: (_) @name)) @variable
(catch_formal_parameter (catch_type . (_) @type .)? name: (_) @name) @variable
(resource type: (_) @type name: (_) @name value: (_) @value) @variable
(enhanced_for_statement type: (_) @type name: (_) @name @variable value: (_) @items)
(instanceof_expression right: (_) @type name: (_) @name @variable)
(type_pattern . (_) @type . (identifier) @name) @variable
(lambda_expression parameters: [(identifier) (inferred_parameters)] @pattern @variable)
(type_parameter (type_identifier) @name) @variable @generic

[(block) (lambda_expression) (for_statement) (enhanced_for_statement) (catch_clause)] @scope
(import_declaration) @import
