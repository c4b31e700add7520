-- One query a line, after its name. {name} is that table of the data set.
-- summary
SELECT returned, mode, sum(quantity), sum(price), sum(price * (1 - discount)), avg(weight), count(*) FROM {lines} WHERE shipped <= '2025-09-01' GROUP BY returned, mode ORDER BY returned, mode
-- forecast
SELECT sum(price * discount) FROM {lines} WHERE shipped >= '2023-01-01' AND shipped < '2024-01-01' AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24
-- lookup
SELECT product_id, quantity, note FROM {lines} WHERE order_id = 2718281 ORDER BY product_id
-- monthly
SELECT toStartOfMonth(shipped) AS month, count(*), max(weight), min(quantity) FROM {lines} GROUP BY month ORDER BY month
-- statistics
SELECT mode, stddev_pop(weight), count(weight) FROM {lines} WHERE mode IN ('air', 'rail', 'mail') GROUP BY mode ORDER BY mode
-- best_products
SELECT product_id, sum(price) AS revenue FROM {lines} GROUP BY product_id ORDER BY revenue DESC, product_id LIMIT 10
-- large_orders
SELECT order_id, sum(quantity) AS items FROM {lines} GROUP BY order_id HAVING items > 450 ORDER BY items DESC, order_id LIMIT 20
-- two_distincts
SELECT returned, count(DISTINCT product_id), count(DISTINCT shipped) FROM {lines} GROUP BY returned ORDER BY returned
-- search
SELECT count(*), sum(quantity) FROM {lines} WHERE note LIKE '%kama%lo%'
-- prefixes
SELECT substring(note, 1, 4) AS prefix, count(*) AS c FROM {lines} WHERE quantity > 25 GROUP BY prefix ORDER BY c DESC, prefix LIMIT 10
-- heaviest
SELECT order_id, product_id, note FROM {lines} WHERE weight IS NOT NULL ORDER BY weight DESC, order_id LIMIT 100
-- fact_join
SELECT o.priority, count(*), sum(l.price) FROM {lines} AS l JOIN {orders} AS o ON l.order_id = o.order_id WHERE l.mode = 'ship' GROUP BY o.priority ORDER BY o.priority
-- star_join
SELECT c.region, toYear(o.ordered) AS year, sum(l.price) AS revenue FROM {customers} AS c JOIN {orders} AS o ON c.customer_id = o.customer_id JOIN {lines} AS l ON l.order_id = o.order_id WHERE c.segment = 'trade' GROUP BY c.region, year ORDER BY revenue DESC, c.region, year LIMIT 10
-- brand_join
SELECT p.brand, avg(l.quantity) FROM {lines} AS l JOIN {products} AS p ON l.product_id = p.product_id WHERE p.title LIKE '%zu%' GROUP BY p.brand ORDER BY p.brand
-- left_join
SELECT c.email, count(o.total) AS n FROM {customers} AS c LEFT JOIN {orders} AS o ON c.customer_id = o.customer_id GROUP BY c.email ORDER BY n DESC, c.email LIMIT 10
-- running_total
SELECT max(running) FROM (SELECT sum(total) OVER (PARTITION BY customer_id ORDER BY order_id) AS running FROM {orders})
-- string_sort
SELECT note FROM {lines} WHERE shipped < '2021-12-01' ORDER BY note LIMIT 3 OFFSET 1000000
