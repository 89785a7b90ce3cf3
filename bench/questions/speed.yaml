# For bench/speed.py. The first of each must get a cited answer; the others are timed as warm searches.
pallets+click:
  - How are shell completions generated?
  - How is an option's value read from an environment variable?
  - Where is the help text wrapped?
  - How does the test runner capture output?
  - What happens when a required argument is missing?
pytest-dev+pytest:
  - How are assert statements rewritten?
  - When is a fixture torn down?
  - How are conftest files found?
  - Where is the JUnit XML report written?
  - How does parametrize make test ids?
jacobtylerwalls+django:
  - How is the CSRF token checked?
  - How are migrations ordered?
  - Where are passwords hashed?
  - How does the template engine escape variables?
  - When is a database connection closed?
urfave+cli:
  - How are suggestions for a mistyped flag found?
  - How is a flag's value read from an environment variable?
  - Where is the fish completion script generated?
  - How are mutually exclusive flags checked?
  - How does an error decide the exit code?
honojs+hono:
  - How is a JWT verified?
  - Where are cookies parsed?
  - How does the CORS middleware answer a preflight request?
  - How is a path matched to a route?
  - When is an ETag computed?
