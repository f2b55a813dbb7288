"""Reading and writing an array."""


def main() -> None:
    primes = 0
    for _ in range(4):
        crossed = [False] * 1000000
        for n in range(2, 1000000):
            if not crossed[n]:
                primes += 1
                multiple = 2 * n
                while multiple < 1000000:
                    crossed[multiple] = True
                    multiple += n
    print(primes)


main()
