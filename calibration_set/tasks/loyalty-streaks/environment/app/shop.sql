CREATE TABLE orders (customer TEXT NOT NULL, day TEXT NOT NULL, status TEXT NOT NULL);
INSERT INTO orders VALUES
    ('kim', '2023-12-20', 'paid'), ('kim', '2023-12-28', 'paid'), ('kim', '2024-01-02', 'paid'),
    ('lou', '2024-01-10', 'paid'), ('lou', '2024-01-17', 'refunded'), ('lou', '2024-01-24', 'paid');
