; What C and C++ share. A @declarator holds its name, and a function's parameters, at any depth.
(function_definition type: (_)? @type declarator: (_) @declarator body: (_) @body) @function
(declaration type: (_)? @type declarator: (_) @declarator) @variable
(field_declaration type: (_) @type declarator: (_) @declarator) @variable
(parameter_declaration type: (_) @type declarator: (_) @declarator) @variable @parameter
(type_definition type: (_) @base declarator: (_) @declarator) @class
(struct_specifier name: (type_identifier) @name body: (_) @body) @class
(union_specifier name: (type_identifier) @name body: (_) @body) @class
(enum_specifier name: (type_identifier) @name @class body: (_))
(enumerator name: (_) @name value: (_)? @value) @variable @global
(preproc_def name: (_) @name value: (_)? @value) @variable @global
(preproc_function_def name: (_) @name parameters: (_) @parameters value: (_)? @body) @function @global

[(compound_statement) (for_statement)] @scope
