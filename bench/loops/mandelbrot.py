"""Float arithmetic."""


def main() -> None:
    total = 0
    for row in range(400):
        for column in range(400):
            a, b = column / 160.0 - 2.0, row / 160.0 - 1.25
            x, y, count = 0.0, 0.0, 0
            while count < 100 and x * x + y * y <= 4.0:
                x, y = x * x - y * y + a, 2.0 * x * y + b
                count += 1
            total += count
    print(total)


main()
