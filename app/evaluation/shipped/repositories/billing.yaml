# Python, with English documents, team rules, dependencies and a fix in its history.
commits:
  - message: Add invoices, charges and the monthly export
    author: Ada Lind
    date: 2024-01-08
    files:
      README.md: |
        # Billing

        Billing charges customers for their invoices and exports them for the accountants.

        ## Currencies

        All amounts are stored in euro cents, as integers.

        ## Running locally

        Start the database with `docker compose up`, then run `make serve`. The service listens on port 8040.
      requirements.txt: |
        requests==2.31.0
        pyyaml==6.0.1
        tabulate==0.9.0
      billing/__init__.py: ""
      billing/client.py: |
        import requests

        BASE_URL = "https://pay.example.com"


        def fetch_invoice(invoice_id, timeout=10):
            """Download one invoice from the payment provider."""
            return requests.get(f"{BASE_URL}/invoices/{invoice_id}", timeout=timeout).json()
      billing/charge.py: |
        from billing.client import fetch_invoice

        MAX_RETRIES = 3


        def charge(request):
            """Charge the customer's card for an invoice."""
            invoice = fetch_invoice(request.invoice_id)
            return request.card.debit(invoice["total"], retries=MAX_RETRIES)
      billing/export.py: |
        from billing import client


        def monthly_export(rows):
            """Write the month's invoices to a spreadsheet for the accountants."""
            return [client.fetch_invoice(row.id, timeout=30) for row in rows]
      tests/test_export.py: |
        from billing.export import monthly_export


        def test_monthly_export():
            assert monthly_export([]) == []
  - message: Add tax, gateways and settings
    author: Bo Chen
    date: 2024-02-12
    files:
      billing/tax.py: |
        RATES = {"DE": 19, "FR": 20}


        def vat(cents, country="DE"):
            """Compute the value added tax on an amount, rounded down."""
            return cents * RATES[country] // 100


        def _legacy_rounding(cents):
            return round(cents, -1)
      billing/totals.py: |
        from billing.tax import vat


        def gross_total(cents):
            """The price with tax included."""
            return cents + vat(cents)
      billing/gateway.py: |
        from abc import ABC, abstractmethod


        class Gateway(ABC):
            @abstractmethod
            def send(self, payment):
                """Hand a payment to the bank."""

            def describe(self):
                return type(self).__name__
      billing/sepa.py: |
        from billing.gateway import Gateway


        class SepaGateway(Gateway):
            def send(self, payment):
                return f"{self.describe()}:{payment.iban}"


        def default_gateway():
            return SepaGateway()
      billing/settings.py: |
        import os

        import yaml


        def load_settings(path):
            """Read the configuration file, and take the database address from the environment."""
            with open(path) as file:
                return yaml.safe_load(file) | {"database": os.environ["BILLING_DATABASE_URL"]}
      deploy/compose.yaml: |
        services:
          billing:
            environment:
              BILLING_DATABASE_URL: postgres://db/billing
      tests/test_tax.py: |
        from billing.tax import vat


        def test_vat_rounds_down():
            assert vat(99) == 18
      docs/design/retries.md: |
        # Retries

        ## Limit

        `MAX_RETRIES` must not exceed 3, because the provider locks a card after four failed attempts.
      .code-review-rules.yml: |
        rules:
          - id: no-print
            paths: [billing/]
            message: Use the logger, not print
            language: python
            pattern: print($$$)
          - id: no-float-money
            verdict: breaks
            paths: [billing/]
            message: Amounts are integers
            language: python
            pattern: float($$$)
  - message: |
      Fix double charge when a retry races

      Two workers could debit the same card. A charge now needs an idempotency key.
    author: Carla Diaz
    date: 2024-03-04
    files:
      billing/charge.py:
        "    invoice =": "    if not request.idempotency_key:\n        raise ValueError(\"a charge needs an idempotency key\")\n    invoice ="
documents:
  refunds.md: |
    # Refunds

    ## Approval

    A refund above 500 euros needs the approval of two finance managers.

    ## Deadline

    Customers can ask for a refund within 30 days of the purchase.

    ## Payout

    Refunds are paid back to the original card, and arrive within five working days.
  oncall.md: |
    # On call

    ## Provider outage

    When the payment provider is down, pause the charge queue and post a notice on the status page.

    ## Escalation

    If nobody acknowledges an alert within 15 minutes, it is escalated to the engineering manager.

    ## Backups

    The database is backed up every night at 02:00 UTC, and backups are kept for 35 days.
  adr-001-database.md: |
    # ADR 1: PostgreSQL for the ledger

    Status: accepted

    We chose PostgreSQL for the ledger because transfers need serializable transactions.
  retention.html: |
    <h1>Data retention</h1>
    <h2>Invoices</h2><p>Invoices are kept for ten years, as tax law requires.</p>
    <h2>Card numbers</h2><p>Card numbers are never stored. Only the provider's token is kept.</p>
  plans.csv: |
    Plan,Monthly price,Seats
    Starter,9 euros,3
    Business,49 euros,25
advisories:
  PyPI:
    - id: EXAMPLE-2024-1
      summary: A made-up flaw in an old release
      affected: [{package: {ecosystem: PyPI, name: requests}, ranges: [{type: ECOSYSTEM, events: [{introduced: "0"}, {fixed: 2.20.0}]}]}]
