(function_definition name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_) @body) @function
(class_definition name: (_) @name body: (_) @body) @class
(class_definition name: (_) @name superclasses: (argument_list [(identifier) (attribute) (subscript) (call)] @base)) @class
(decorated_definition
  (decorator) @_decorator
  definition: (function_definition name: (_) @name) @function @abstract
  (#match? @_decorator "abstractmethod|abstractproperty"))

(assignment left: (identifier) @name type: (_)? @type right: (_)? @value) @variable
(assignment left: [(pattern_list) (tuple_pattern) (list_pattern)] @pattern) @variable
(assignment
  left: (attribute object: (identifier) @_self attribute: (_) @name) type: (_)? @type right: (_)? @value
  (#any-of? @_self "self" "cls")) @field
(assignment
  left: (pattern_list (attribute object: (identifier) @_self attribute: (_) @name))
  (#eq? @_self "self")) @field
(type_alias_statement left: (type (identifier) @name) right: (_) @value) @variable
(named_expression name: (_) @name value: (_) @value) @variable
(for_statement left: (_) @pattern @variable right: (_) @items)
(for_statement
  left: (pattern_list (identifier) @name .) @variable
  right: (call function: (_) @_function arguments: (argument_list . (_) @items))
  (#eq? @_function "enumerate"))
(for_in_clause left: (_) @pattern @variable right: (_) @items)
(as_pattern alias: (_) @pattern @variable)
(with_item (as_pattern . (_) @entered alias: (as_pattern_target (identifier) @name) @variable))
(case_pattern (dotted_name . (identifier) @name .)) @variable

(parameters (identifier) @name @variable)
(lambda_parameters (identifier) @name @variable)
(typed_parameter . (identifier) @name type: (_) @type) @variable
(default_parameter name: (identifier) @name) @variable
(typed_default_parameter name: (_) @name type: (_) @type) @variable
(list_splat_pattern (identifier) @name) @variable
(dictionary_splat_pattern (identifier) @name) @variable

[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope
[(import_statement) (import_from_statement)] @import
