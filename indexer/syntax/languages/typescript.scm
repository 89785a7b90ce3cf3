(function_declaration name: (_) @name return_type: (_) @type) @function
(function_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type) @function
(class_body (method_definition name: (_) @name return_type: (_) @type) @function)
(method_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type) @function
(interface_body (method_signature name: (_) @name) @function @abstract (#not-match? @abstract "^[^(<]*[?]"))
(abstract_method_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type) @function @abstract
(variable_declarator name: (identifier) @name value: (arrow_function return_type: (_) @type)) @function
(variable_declarator name: (identifier) @name type: (_) @annotation) @variable

(abstract_class_declaration name: (_) @name body: (_) @body) @class
(_ name: (type_identifier) @name (class_heritage [(extends_clause value: (_) @base) (implements_clause (_) @base)])) @class
(interface_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name (extends_type_clause type: (_) @base)) @class
(type_alias_declaration name: (_) @name value: (_) @base) @class
(enum_declaration name: (_) @name) @class
(enum_body [name: (_) @name @variable (enum_assignment name: (_) @name value: (_) @value) @variable])
(internal_module name: (identifier) @name) @class @namespace

(public_field_definition name: (_) @name type: (_)? @annotation value: (_)? @value) @variable
(public_field_definition name: (_) @name value: (arrow_function parameters: (_) @parameters return_type: (_)? @type body: (_) @body)) @function
(property_signature name: (_) @name type: (_)? @annotation) @variable
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (_)? @annotation) @field
(required_parameter pattern: (_) @pattern type: (_)? @annotation) @variable
(optional_parameter pattern: (_) @pattern type: (_)? @annotation) @variable
(type_parameter name: (_) @name) @variable @generic

[(function_type) (constructor_type) (call_signature) (construct_signature) (module)] @scope
[(type_annotation (object_type) @scope) (type_arguments (object_type) @scope) (array_type (object_type) @scope)]
[(as_expression (object_type) @scope) (constraint (object_type) @scope) (union_type (object_type) @scope)]
