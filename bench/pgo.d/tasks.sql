-- SPDX-License-Identifier: GPL-2.0-or-later
-- A small shop's day, on data that follows from the table "seed".
PRAGMA temp_store = MEMORY;
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INT, item INT, amount REAL, note TEXT);
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, region INT);
CREATE TABLE stock(item INT PRIMARY KEY, sold INT) WITHOUT ROWID;
CREATE INDEX by_customer ON orders(customer, amount);
CREATE TRIGGER sell AFTER INSERT ON orders BEGIN
	INSERT INTO stock VALUES (new.item, 1) ON CONFLICT DO UPDATE SET sold = sold + 1;
END;
WITH RECURSIVE r(i, x) AS (
	SELECT 1, seed * 7919 + 1 FROM seed UNION ALL SELECT i + 1, x * 48271 % 2147483647 FROM r WHERE i < 1500)
INSERT INTO orders SELECT i, x % 211, x / 7 % 97, x % 10000 / 7.0, printf('%x-%d', x, i % 89) FROM r;
INSERT INTO customers SELECT customer, max(note), customer % 13 FROM orders GROUP BY customer;
CREATE INDEX by_note ON orders(note);
SELECT region, count(*), round(avg(amount), 3)
	FROM orders JOIN customers ON customers.id = customer GROUP BY region;
SELECT count(*) FROM orders WHERE note LIKE '%a%7-1%' OR note GLOB '*[0-3]f*';
SELECT sum(place * id % 1000)
	FROM (SELECT id, rank() OVER (PARTITION BY customer ORDER BY amount) AS place FROM orders);
SELECT name FROM customers c WHERE EXISTS (
	SELECT 1 FROM orders WHERE customer = c.id AND item IN (SELECT item FROM stock WHERE sold > 20))
	ORDER BY name DESC LIMIT 20;
SELECT sum(value ->> 'n') FROM json_each((
	SELECT json_group_array(json_object('id', id, 'n', length(note))) FROM orders WHERE id % 4 = 0));
SELECT date(2460000 + item), group_concat(customer) FROM orders WHERE amount > 1300 GROUP BY item;
BEGIN;
UPDATE orders SET amount = amount * 1.1, note = upper(note) WHERE id % 3 = 0;
DELETE FROM orders WHERE customer % 4 = 1;
COMMIT;
SELECT count(DISTINCT substr(note, 1, 4)), round(sum(amount)) FROM orders;
SELECT item FROM orders EXCEPT SELECT item FROM stock WHERE sold < 15;
