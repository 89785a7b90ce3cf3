(function_item name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_) @body) @function
(function_signature_item name: (_) @name parameters: (_) @parameters return_type: (_)? @type) @function
(trait_item body: (declaration_list (function_signature_item name: (_) @name) @function @abstract))
(macro_definition name: (_) @name) @function

(struct_item name: (_) @name body: (_)? @body) @class
(union_item name: (_) @name) @class
(enum_item name: (_) @name) @class
(trait_item name: (_) @name) @class
(trait_item name: (_) @name bounds: (trait_bounds [(type_identifier) (scoped_type_identifier) (generic_type)] @base)) @class
(type_item name: (_) @name type: (_) @base) @class
(associated_type name: (_) @name) @class
(mod_item name: (_) @name body: (_)) @class @namespace
(impl_item
  trait: (_)? @base
  type: [
    (type_identifier) @name
    (scoped_type_identifier name: (_) @name)
    (generic_type type: [(type_identifier) @name (scoped_type_identifier name: (_) @name)])
    (reference_type type: [(type_identifier) @name (generic_type type: (type_identifier) @name)])]) @extension
(enum_variant name: (_) @name body: (field_declaration_list) @body) @class
(enum_variant name: (_) @name) @variable @instance
(field_declaration name: (_) @name type: (_) @type) @variable
(const_item name: (_) @name type: (_) @type value: (_)? @value) @variable
(static_item name: (_) @name type: (_) @type value: (_)? @value) @variable

(let_declaration pattern: (_) @pattern type: (_)? @type value: (_)? @value) @variable
(let_condition pattern: (_) @pattern value: (_) @value) @variable
(let_condition pattern: (tuple_struct_pattern type: (_) . (identifier) @name .) value: (_) @items) @variable
(parameter pattern: (_) @pattern type: (_) @type) @variable
(closure_parameters [(identifier) (tuple_pattern) (reference_pattern) (struct_pattern)] @pattern @variable)
(for_expression pattern: (_) @pattern @variable value: (_) @items)
(for_expression
  pattern: (tuple_pattern (identifier) @name .) @variable
  value: (call_expression function: (field_expression value: (_) @items field: (_) @_method))
  (#eq? @_method "enumerate"))
(match_pattern) @pattern @variable
(type_parameter name: (_) @name) @variable @generic

[(block) (closure_expression) (match_arm) (for_expression) (if_expression) (while_expression)] @scope
(impl_item type: [(primitive_type) (tuple_type) (array_type) (dynamic_type) (unit_type) (pointer_type)]) @scope
[(use_declaration) (mod_item !body)] @import
