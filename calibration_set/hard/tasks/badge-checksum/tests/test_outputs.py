import random
from pathlib import Path

from runner import main, run


def crc(payload):
    value = 0x1D2C
    for byte in bytes.fromhex(payload):
        value ^= byte
        for _ in range(8):
            value = value >> 1 ^ 0xB2C9 if value & 1 else value >> 1
    return f"{value ^ 0x5A0F:04X}"


def check(payloads):
    for payload in payloads:
        got = run(["env", "PATH=/nowhere", "/bin/bash", "/app/crc.sh", payload]).strip()
        assert got == crc(payload), f"{payload}: expected {crc(payload)}, got {got}"


def test_every_length():
    draw = random.Random(3)
    check(draw.randbytes(length).hex().upper() for length in [*range(1, 33)] * 3)


def test_lower_case():
    check(["c0ffee", "0a0b0c0d0e0f", "deadbeef00"])


def test_every_byte():
    check(f"{byte:02X}" for byte in range(256))


def test_zeros():
    check(["0000", "000000A1", "A1000000", "00" * 32])


def test_captures():
    lines = (Path(__file__).parent / "captures.txt").read_text().splitlines()
    wanted = sorted(line for line in lines if crc(line.split()[0]) == line.split()[1])
    got = sorted(Path("/app/captures.txt").read_text().splitlines())
    assert got == wanted, f"expected {len(wanted)} lines, got {len(got)}; differing: {sorted(set(got) ^ set(wanted))[:3]}"


if __name__ == "__main__":
    main(globals())
