def simulate(cells, cars, limit, ticks):
    for _ in range(ticks):
        moved = []
        for position, speed in cars:
            gap = min((other - position - 1) % cells for other, _ in cars)
            speed = min(speed + 1, limit, gap)
            moved.append([(position + speed) % cells, speed])
        cars = moved
    return cars
