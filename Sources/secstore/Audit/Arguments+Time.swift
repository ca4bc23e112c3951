import FoundationEssentials
import Glibc
import Primitives

extension Arguments {
  /// The first and last millisecond of the day, minute or second that a flag names, in RFC 3339 or a
  /// shortened form of it. Without a zone it is UTC, as all that the command prints is.
  func period(_ flag: Flag) throws -> ClosedRange<Date>? {
    guard let text = value(flag) else { return nil }
    guard let (start, length) = Self.period(text) else {
      throw StoreError.usage(
        "\(flag.name) takes a date, or a date and time.",
        hint: "Write it like 2026-03-01, 2026-03-01T14:30 or 2026-03-01T14:30:05+01:00.")
    }
    return Date(milliseconds: start)...Date(milliseconds: start + length - 1)
  }

  private static func period(_ text: String) -> (start: Int64, length: Int64)? {
    var rest = Bytes(text.uppercased().utf8)[...]
    func take(oneOf characters: String) -> Bool {
      rest.first.map(characters.utf8.contains) == true && rest.popFirst() != nil
    }
    func number(_ width: Int, below limit: Int32) -> Int32? {
      let digits = rest.prefix(width)
      guard digits.count == width, digits.allSatisfy({ $0 &- 0x30 < 10 }) else { return nil }
      rest = rest.dropFirst(width)
      let number = digits.reduce(0) { $0 * 10 + Int32($1 - 0x30) }
      return number < limit ? number : nil
    }
    func minutes() -> Int64? {
      guard let hours = number(2, below: 24) else { return nil }
      _ = take(oneOf: ":")
      return number(2, below: 60).map { Int64(hours * 60 + $0) }
    }

    guard let year = number(4, below: 10_000), take(oneOf: "-"), let month = number(2, below: 13),
      take(oneOf: "-"), let day = number(2, below: 32)
    else { return nil }
    var parts = tm()
    (parts.tm_year, parts.tm_mon, parts.tm_mday) = (year - 1900, month - 1, day)
    var (start, length): (Int64, Int64) = (Int64(timegm(&parts)) * 1000, 86_400_000)
    // `timegm` carries a day that does not exist into the next month.
    guard parts.tm_mon == month - 1, parts.tm_mday == day else { return nil }
    guard take(oneOf: "T ") else { return rest.isEmpty ? (start, length) : nil }

    guard let time = minutes() else { return nil }
    (start, length) = (start + time * 60_000, 60_000)
    if take(oneOf: ":") {
      guard let seconds = number(2, below: 60) else { return nil }
      (start, length) = (start + Int64(seconds) * 1000, 1000)
      let hasFraction = take(oneOf: ".,")
      while hasFraction, let digit = number(1, below: 10) {
        (start, length) = (start + Int64(digit) * (length / 10), max(length / 10, 1))
      }
    }
    let sign: Int64 = rest.first == UInt8(ascii: "-") ? -1 : 1
    if !take(oneOf: "Z"), take(oneOf: "+-") {
      guard let offset = minutes() else { return nil }
      start -= sign * offset * 60_000
    }
    return rest.isEmpty ? (start, length) : nil
  }
}
