# A TypeScript front end and a Go service.
commits:
  - message: Add the cart and the order service
    author: Dana Roy
    date: 2024-01-15
    files:
      web/package.json: |
        {
          "name": "shop-web",
          "private": true,
          "dependencies": {
            "dayjs": "^1.11.0",
            "zod": "^3.22.0"
          }
        }
      web/src/price.ts: |
        /** Format an amount of cents for display, with its currency. */
        export function formatPrice(cents: number, currency: string): string {
          return `${(cents / 100).toFixed(2)} ${currency}`;
        }

        export const FREE_SHIPPING_CENTS = 5000;
      web/src/cart.ts: |
        export class Cart {
          private lines: number[] = [];

          addLine(cents: number): void {
            this.lines.push(cents);
          }

          subtotal(): number {
            return this.lines.reduce((sum, cents) => sum + cents, 0);
          }
        }
      web/src/checkout.ts: |
        import dayjs from "dayjs";
        import { Cart } from "./cart";
        import { FREE_SHIPPING_CENTS, formatPrice } from "./price";

        /** Work out the shipping cost, which is free for large orders. */
        export function shippingCost(cart: Cart): string {
          return formatPrice(cart.subtotal() >= FREE_SHIPPING_CENTS ? 0 : 490, "EUR");
        }

        export function deliveryDate(): string {
          return dayjs().add(3, "day").format("YYYY-MM-DD");
        }
      web/src/api.js: |
        export async function loadOrders() {
          return (await fetch("/api/orders/recent")).json();
        }
      web/src/price.test.ts: |
        import { formatPrice } from "./price";

        test("formats cents", () => {
          expect(formatPrice(150, "EUR")).toBe("1.50 EUR");
        });
      orders/go.mod: |
        module example.com/orders

        go 1.22
      orders/store/store.go: |
        package store

        type Order struct {
        	ID    string
        	Cents int
        }

        type Store struct {
        	orders map[string]Order
        }

        // Open makes an empty order store.
        func Open(size int) *Store {
        	return &Store{orders: make(map[string]Order, size)}
        }

        // Save keeps an order under its id.
        func (s *Store) Save(order Order) {
        	s.orders[order.ID] = order
        }
      orders/main.go: |
        package main

        import (
        	"net/http"

        	"example.com/orders/store"
        )

        func main() {
        	orders := store.Open(64)
        	orders.Save(store.Order{ID: "first", Cents: 100})
        	http.ListenAndServe(":8080", routes())
        }
      orders/routes.go: |
        package main

        import "net/http"

        func routes() *http.ServeMux {
        	mux := http.NewServeMux()
        	mux.HandleFunc("/api/orders/recent", http.NotFound)
        	return mux
        }
      orders/migrations/001_orders.sql: |
        CREATE TABLE orders (id TEXT PRIMARY KEY, coupon_code TEXT);
  - message: Fix crash when an order has no id
    author: Eli Novak
    date: 2024-02-20
    files:
      orders/store/store.go:
        "\ts.orders[order.ID] =": "\tif order.ID == \"\" {\n\t\treturn\n\t}\n\ts.orders[order.ID] ="
documents:
  releases.md: |
    # Releases

    ## Schedule

    The shop is released every Tuesday morning. Nothing is released in the week of Black Friday.

    ## Rolling back

    To roll back a release, run `shopctl rollback` with the previous tag.
