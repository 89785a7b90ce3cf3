# The rules that apply with no rules file. Each would sooner miss a case than flag sound code.
rules:
  - id: sql-injection
    message:
      en: A value is written into SQL text, which allows injection if it comes from outside
      zh: 把值直接拼进了 SQL 文本；若该值来自外部，就可能被注入
    fix: {en: Pass the value as a query parameter., zh: 请改用查询参数传值。}
    tests: false
    paths: &shipped
      - "!example*/"
      - "!_example*/"
      - "!sample*/"
      - "!demo*/"
      - "!doc/"
      - "!docs/"
      - "!docs_src/"
      - "!*[!a]test/" # Go's helper packages, such as httptest/, but not latest/
      - "!fixtures/"
      - "!__fixtures__/"
      - "!bench*/"
      - "!docusaurus.config.*" # its search key is public
      - "!*.example"
      - "!*.example.*"
      - "!*.sample"
      - "!*.template"
      - "!*.md"
      - "!*.mdx"
      - "!*.rst"
    # Only a value's place counts: after a comparison, or in quotes. Table names and CONSTANTS cannot be parameters.
    language: python
    near: &sql [where, "update ", "insert "]
    rule:
      all:
        - &statement
          regex: '(?is)^[\w.!]*\W*(select\s.+\bfrom\b.+\bwhere\b|update\s.+\bset\s.+=|delete\s+from\b.+\bwhere\b|insert\s+into\b.+\bvalues\b)'
        - any:
            - any: [{kind: string}, {kind: concatenated_string}]
              not: {inside: {kind: concatenated_string}}
              has: {kind: interpolation, stopBy: end}
              regex: &braces '([=<>]\s*|(?i:like)\s+|[\s=(,]''%?)\{[a-z]'
            - pattern: $TEXT.format($$$)
              regex: &format '([=<>]\s*|(?i:like)\s+|[\s=(,]''%?)\{[a-z\d}]'
            - pattern: $TEXT % $VALUES
              regex: &percent '([=<>]\s*|(?i:like)\s+|[\s=(,]''(%%)?)%(\(\w+\))?[sv]'
            - &joined
              pattern: $TEXT + $MORE
              regex: '([=<>]\s*|(?i:like)\s+|[\s=(,]''%?)["''`]\s*\+\s*[a-z]'
    also:
      - language: [javascript, typescript]
        near: *sql
        rule:
          all:
            - *statement
            - any:
                - kind: template_string
                  regex: '([=<>]\s*|(?i:like)\s+|[\s=(,]''%?)\$\{[a-z]'
                  not: # a tagged template makes parameters
                    any: [{inside: {kind: call_expression, field: arguments}}, {regex: '\bescape\w*\('}]
                - *joined
      - language: go
        near: *sql
        rule:
          all: [*statement, {any: [{pattern: "fmt.Sprintf($$$)", regex: *percent}, *joined]}]
      - language: java
        near: *sql
        rule:
          all: [*statement, {any: [{pattern: "String.format($$$)", regex: *percent}, *joined]}]
      - language: rust
        near: *sql
        rule:
          all: [*statement, {kind: macro_invocation, regex: "^format!"}, {regex: *format}]

  - id: shell-injection
    message:
      en: A value is written into a shell command, which allows injection if it comes from outside
      zh: 把值直接拼进了 shell 命令；若该值来自外部，就可能被注入
    fix: {en: "Pass the arguments as a list, with no shell.", zh: 请以列表形式传参，不经过 shell。}
    tests: false
    paths: *shipped
    language: python
    near: [shell, system, popen, output]
    rule:
      kind: call
      any:
        - has: {field: function, regex: '^(os\.(system|popen)|subprocess\.get(status)?output|(asyncio\.)?create_subprocess_shell)$'}
        - has: {field: arguments, has: {kind: keyword_argument, regex: '^shell\s*=\s*True$'}}
      has:
        field: arguments
        has:
          nthChild: 1
          not: {regex: '\b(quote|shlex\.join)\('}
          any:
            - any: [{kind: string}, {kind: concatenated_string}]
              has: {kind: interpolation, stopBy: end, regex: '^\{[a-z]', not: {regex: '^\{sys\.executable'}}
            - pattern: $TEXT.format($$$)
            - kind: binary_operator
              regex: '["'']\s*[+%]\s*[a-z(]'
    also:
      - language: [javascript, typescript]
        near: [exec]
        rule:
          kind: call_expression
          inside: {kind: program, stopBy: end, regex: child_process}
          all:
            - has: {field: function, regex: '^((child_?[pP]rocess|cp)\.)?exec(Sync|Async)?$'}
            - has:
                field: arguments
                has:
                  nthChild: 1
                  not: {regex: '(?i)(quote|escape)\w*\('}
                  any:
                    - {kind: template_string, regex: '\$\{[a-z]'}
                    - {kind: binary_expression, regex: '["''`]\s*\+\s*[a-z]'}
      - language: go
        near: [exec.Command]
        rule:
          kind: call_expression
          regex: '^exec\.Command(Context)?\(\s*([\w.()]+,\s*)?"(/\w+)*/?(ba|z)?sh",\s*"-c",\s*(fmt\.Sprintf\(\s*"[^\n]*%[sv]|"[^"]*"\s*\+\s*[a-z])'
      - language: java
        near: [getRuntime, '"-c"']
        rule:
          any: [{pattern: "Runtime.getRuntime().exec($$$)"}, {pattern: "new ProcessBuilder($$$)"}]
          regex: '(exec\(|"-c",)\s*"[^"]*"\s*\+\s*[a-z]'

  - id: tls-unverified
    message:
      en: TLS certificates are no longer checked, so anyone on the path can pose as the server
      zh: 不再校验 TLS 证书，链路上的任何人都可以冒充服务器
    fix: {en: Trust the server's certificate authority instead., zh: 请改为信任该服务器的证书颁发机构。}
    tests: false
    paths: *shipped
    # Under a condition it is taken for an option that a user must choose.
    language: python
    near: [verify, unverified, CERT_NONE]
    rule:
      not: &optional {inside: {kind: if_statement, stopBy: end, not: {regex: '^if __name__'}}}
      any:
        - kind: keyword_argument
          regex: '^(verify|verify_ssl|ssl_verify|verify_certs)\s*=\s*False$'
          inside:
            kind: argument_list
            inside:
              has: {field: function, regex: '(?i)(requests|httpx|session|client|connector|elasticsearch)(\(\))?(\.\w+)?$'}
        - {kind: attribute, regex: '^ssl\._create_unverified_context$'}
        - {kind: assignment, regex: '^[\w.]+\.verify_mode\s*=\s*(ssl\.)?CERT_NONE$'}
        - {kind: assignment, regex: '^[\w.]*session\.verify\s*=\s*False$'}
    also:
      - language: [javascript, typescript]
        near: [unauthorized]
        rule:
          not: *optional
          any:
            - {kind: pair, regex: '^\W?rejectUnauthorized\W?:\s*false$'}
            - {kind: assignment_expression, regex: '^process\.env\W+NODE_TLS_REJECT_UNAUTHORIZED\W*=\s*\W?0\W?$'}
      - language: go
        near: [InsecureSkipVerify]
        rule:
          any: [{kind: keyed_element}, {kind: assignment_statement}]
          regex: '^[\w.]*InsecureSkipVerify\s*[:=]\s*true$'
          not:
            any:
              - *optional
              - inside: {kind: expression_case, stopBy: end}
              - inside: {kind: block, stopBy: end, regex: VerifyPeerCertificate|VerifyConnection}
      - language: java
        near: [NoopHostnameVerifier, ALLOW_ALL, TrustAll, InsecureTrust]
        rule:
          not: *optional
          any: [{kind: field_access}, {kind: object_creation_expression}]
          regex: '^(new )?(NoopHostnameVerifier|TrustAllStrategy|InsecureTrustManagerFactory)\b|^\w+\.ALLOW_ALL_HOSTNAME_VERIFIER$'
      - language: rust
        near: [danger_accept_invalid]
        rule:
          kind: field_identifier
          regex: ^danger_accept_invalid_(certs|hostnames)$
          inside: {kind: field_expression, precedes: {kind: arguments, regex: '^\(true\)$'}}
          not: {inside: {kind: if_expression, stopBy: end}}
      - language: [c, cpp]
        near: [CURLOPT_SSL_VERIFY]
        rule:
          kind: call_expression
          regex: '^curl_easy_setopt\([^,]+,\s*CURLOPT_SSL_VERIFY(PEER|HOST),\s*(0L?|false|FALSE)\s*\)$'
          not: {inside: {kind: if_statement, stopBy: end, has: {field: condition, regex: '(?i)insecure|verif|ssl|tls|cert'}}}

  - id: committed-secret
    message:
      en: What looks like a real credential is committed
      zh: 提交了疑似真实的凭据
    fix:
      en: Revoke it, since the history keeps it, and read the new one from the environment.
      zh: 历史记录会保留它，请将其吊销，并改从环境变量读取新的凭据。
    tests: false
    paths: *shipped
    secrets: true
