# Java, with comments, history and most documents in Chinese.
commits:
  - message: 新增库存与出库服务
    author: 王敏
    date: 2024-01-10
    files:
      src/main/java/wms/Stock.java: |
        package wms;

        public class Stock {
            public static final int LOCK_SECONDS = 30;
            private int available;

            /** 为订单预留库存。 */
            public void reserve(int quantity) {
                available -= quantity;
            }
        }
      src/main/java/wms/Shipping.java: |
        package wms;

        public class Shipping {
            /** 出库：先预留库存，再通知快递。 */
            public void dispatch(Stock stock, Carrier carrier) {
                stock.reserve(1);
                carrier.pickUp("A1");
            }
        }
      src/main/java/wms/Carrier.java: |
        package wms;

        public interface Carrier {
            void pickUp(String dock);
        }
      src/main/java/wms/Truck.java: |
        package wms;

        public class Truck implements Carrier {
            @Override
            public void pickUp(String dock) {
                System.out.println(dock);
            }
        }
      src/test/java/wms/StockTest.java: |
        package wms;

        import org.junit.jupiter.api.Test;

        class StockTest {
            @Test
            void reservesNothing() {
                new Stock().reserve(0);
            }
        }
  - message: 修复并发下单导致的超卖问题
    author: 李强
    date: 2024-03-18
    files:
      src/main/java/wms/Stock.java:
        "        available -=": "        if (quantity > available) {\n            throw new IllegalStateException(\"库存不足\");\n        }\n        available -="
documents:
  库存设计.md: |
    # 库存设计

    ## 锁

    `LOCK_SECONDS` 不得超过 30 秒，否则下单请求会排队超时。

    ## 盘点

    仓库每个季度的最后一个周五进行全面盘点，盘点期间暂停出库。

    ## 补货

    当库存低于安全库存的百分之二十时，系统自动生成补货单。
  退货流程.md: |
    # 退货流程

    ## 期限

    顾客可以在签收后七天内申请退货。

    ## 运费

    因质量问题退货的，运费由商家承担。

    ## 质检

    退回的商品必须在两个工作日内完成质检，合格后才能重新上架。
  cold-chain.md: |
    # Cold chain

    Frozen goods must be stored at minus 18 degrees Celsius or colder.
