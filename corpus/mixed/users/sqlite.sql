-- The sqlite3 command brings its own virtual tables, functions, collations and file systems.
.open --append appended.db
CREATE TABLE numbers AS SELECT value, 'item' || value AS name FROM generate_series(1, 2000);
CREATE INDEX by_name ON numbers (name COLLATE uint);
SELECT name FROM numbers WHERE name REGEXP '^item1.?5$' ORDER BY name COLLATE uint;
SELECT decimal_sum(value) OVER (ROWS 2 PRECEDING) FROM numbers LIMIT 5;
SELECT hex(sha3_query('SELECT * FROM numbers'));
CREATE VIRTUAL TABLE temp.archive USING zipfile('archive.zip');
INSERT INTO archive (name, mtime, data) SELECT name, 0, printf('%.500c', 'x') FROM numbers LIMIT 20;
SELECT count(*), sum(length(data)) FROM archive;
SELECT name FROM fsdir('.') ORDER BY name;
SELECT DISTINCT candidate FROM completion('num') ORDER BY 1;
.expert
SELECT * FROM numbers WHERE value = 7;
.trace stdout
.auth on
SELECT count(*) FROM numbers;
.auth off
.trace off
.backup copy.db
.open copy.db
PRAGMA integrity_check;
