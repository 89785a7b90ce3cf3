(function_declaration name: (_) @name parameters: (_) @parameters result: (_)? @type body: (_)? @body) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [
    (type_identifier) @owner
    (generic_type type: (_) @owner)
    (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])]))
  name: (_) @name parameters: (_) @parameters result: (_)? @type body: (_)? @body) @function
(method_elem name: (_) @name parameters: (_) @parameters result: (_)? @type) @function @abstract

(type_spec name: (_) @name) @class
(type_alias name: (_) @name type: (_) @base) @class
(type_spec name: (_) @name type: [(type_identifier) (qualified_type)] @base) @class
(type_spec name: (_) @name type: [(slice_type) (map_type)] @items) @class
(type_spec name: (_) @name type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base)))) @class
(type_spec name: (_) @name type: (interface_type (type_elem (_) @base))) @class
(field_declaration (field_identifier) @name type: (_) @type) @variable

(const_spec (identifier) @name type: (_)? @type value: (_)? @value) @variable
(var_spec (identifier) @name type: (_)? @type value: (_)? @value) @variable
(short_var_declaration left: (expression_list (identifier) @name)) @variable
(short_var_declaration left: (expression_list . (identifier) @name) right: (_) @value) @variable
(parameter_declaration (identifier) @name type: (_) @type) @variable
(variadic_parameter_declaration name: (_) @name) @variable
(range_clause left: (expression_list (identifier) @name) ":=") @variable
(range_clause left: (expression_list (_) . (identifier) @name) ":=" right: (_) @items) @variable
(receive_statement left: (expression_list (identifier) @name) ":=") @variable
(type_switch_statement alias: (expression_list (identifier) @name @variable))
(type_parameter_declaration (identifier) @name) @variable @generic

[(block) (func_literal) (function_type) (for_statement) (if_statement) (type_switch_statement) (expression_case) (type_case)] @scope
[(field_declaration type: (struct_type) @scope) (slice_type (struct_type) @scope) (composite_literal type: (struct_type) @scope)]
[(var_spec type: (struct_type) @scope) (map_type value: (struct_type) @scope)]
(import_spec) @import

; `var _ I = (*T)(nil)` has the compiler check that T implements I.
(var_spec
  name: (identifier) @_blank type: (_) @base
  value: (expression_list [
    (call_expression function: (parenthesized_expression (unary_expression operand: (identifier) @name)))
    (unary_expression operand: (composite_literal type: (type_identifier) @name))
    (composite_literal type: (type_identifier) @name)])
  (#eq? @_blank "_")) @extension
