; What JavaScript and TypeScript share.
(function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(generator_function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(class_declaration name: (_) @name body: (_) @body) @class
(class_body (method_definition name: (_) @name parameters: (_) @parameters body: (_) @body) @function)
(variable_declarator
  name: (identifier) @name
  value: [
    (arrow_function [parameters: (_) parameter: (_)] @parameters body: (_) @body)
    (function_expression parameters: (_) @parameters body: (_) @body)
  ]) @function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
(variable_declarator name: (_) @pattern value: (_)? @value) @variable
(assignment_expression left: (member_expression object: (this) property: (_) @name) right: (_) @value) @field
(for_in_statement kind: _ left: (_) @pattern @variable right: (_) @items)
(catch_clause parameter: (_) @pattern @variable)
(arrow_function parameter: (_) @name @variable)

; CommonJS
(program (expression_statement (assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: [(arrow_function parameters: (_) @parameters body: (_) @body) (function_expression parameters: (_) @parameters body: (_) @body)]
  (#any-of? @_exports "exports" "module.exports")) @function))
(program (expression_statement (assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name) right: (_) @value
  (#any-of? @_exports "exports" "module.exports")) @variable))
(program (expression_statement (assignment_expression left: (_) @_exports (#eq? @_exports "module.exports")) @import))
(variable_declarator
  value: [(call_expression function: (_) @_load) (await_expression (call_expression function: (_) @_load))]
  (#any-of? @_load "require" "import")) @import

; A test case is a function named by its title.
(call_expression
  function: [(identifier) @_test (member_expression object: (identifier) @_test)]
  arguments: (arguments . [(string) (template_string)] @name [(arrow_function) (function_expression)] @body)
  (#any-of? @_test "it" "test")) @function @test

[(arrow_function) (function_expression) (generator_function) (for_statement) (for_in_statement) (catch_clause) (class)] @scope
(object (method_definition) @scope)
(if_statement consequence: (statement_block) @scope)
(else_clause (statement_block) @scope)
(try_statement body: (_) @scope)
(while_statement body: (_) @scope)
[(import_statement) (export_statement source: (_)) (export_statement (export_clause)) (export_statement value: (identifier))] @import
(export_statement "default" declaration: (_ name: (_))) @import
