(class_declaration name: (_) @name (class_heritage (_) @base)) @class
(field_definition property: (_) @name value: (_)? @value) @variable
(field_definition property: (_) @name value: (arrow_function parameters: (_) @parameters body: (_) @body)) @function
(formal_parameters (_) @pattern @variable)
