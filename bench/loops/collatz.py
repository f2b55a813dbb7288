"""Integer arithmetic and branches."""


def main() -> None:
    steps = 0
    for start in range(1, 100000):
        n = start
        while n != 1:
            if n % 2 == 0:
                n //= 2
            else:
                n = 3 * n + 1
            steps += 1
    print(steps)


main()
