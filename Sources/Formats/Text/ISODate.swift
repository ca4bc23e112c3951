import Primitives

/// A year, month, day or time in ISO 8601, such as `2024`, `2024-03-10` or `2024-03-10T08:15:00-04:00`.
package struct ISODate: Sendable, Equatable {
  package enum Precision: Sendable, Comparable {
    case year, month, day, time
  }

  package static let secondsInDay: Int64 = 86_400

  // The date as it is written, whatever its offset. A part that is left out is 1.
  package private(set) var year: Int
  private var month: Int = 1
  private var day: Int = 1
  package private(set) var precision: Precision = .year
  /// When it starts, since 1970. Without an offset it is in UTC.
  package private(set) var seconds: Int64 = 0
  package private(set) var nanoseconds: UInt32 = 0

  /// Nil unless all of the text is a date that exists. A space may stand for `T`, and an offset may lack
  /// its colon.
  package init?(_ text: Bytes) {
    var scanner = DateScanner(text: text)
    guard let year = scanner.number(digits: 4, in: 0...9999) else { return nil }
    self.year = year
    if scanner.take("-") {
      guard let month = scanner.number(digits: 2, in: 1...12) else { return nil }
      (self.month, precision) = (month, .month)
      if scanner.take("-") {
        let length = Self.days(year, month + 1, 1) - Self.days(year, month, 1)
        guard let day = scanner.number(digits: 2, in: 1...length) else { return nil }
        (self.day, precision) = (day, .day)
      }
    }
    seconds = Int64(Self.days(year, month, day)) * Self.secondsInDay
    if precision == .day, scanner.take("T") || scanner.take("t") || scanner.take(" ") {
      guard let time = scanner.time(), let offset = scanner.offset() else { return nil }
      (seconds, nanoseconds, precision) = (seconds + Int64(time.seconds - offset), time.nanoseconds, .time)
    }
    guard scanner.isAtEnd else { return nil }
  }

  /// An instant, written for a place that is `offset` seconds ahead of UTC. Nil outside the years 0 to 9999.
  package init?(seconds: Int64, nanoseconds: UInt32 = 0, offset: Int = 0) {
    let sinceYearZero = seconds &+ Int64(offset) &- Int64(Self.days(0, 1, 1)) * Self.secondsInDay
    guard sinceYearZero >= 0 else { return nil }
    let days = Int(sinceYearZero / Self.secondsInDay) + Self.days(0, 1, 1)
    guard days < Self.days(10_000, 1, 1) else { return nil }
    year = 1970 + days * 400 / 146_097 + 1
    while Self.days(year, 1, 1) > days { year -= 1 }
    month = (days - Self.days(year, 1, 1)) / 31 + 1
    while Self.days(year, month + 1, 1) <= days { month += 1 }
    day = days - Self.days(year, month, 1) + 1
    (self.seconds, self.nanoseconds, precision) = (seconds, nanoseconds, .time)
  }

  /// The first second after the year, month or day. For a time it is the next second.
  package var end: Int64 {
    switch precision {
    case .year: Int64(Self.days(year + 1, 1, 1)) * Self.secondsInDay
    case .month: Int64(Self.days(year, month + 1, 1)) * Self.secondsInDay
    case .day: seconds + Self.secondsInDay
    case .time: seconds + 1
    }
  }

  /// Negative, zero or positive as this lies before, within or after `other`. Against a year, month or
  /// day the date counts as it is written; against a time, as an instant.
  package func order(relativeTo other: ISODate) -> Int {
    guard other.precision == .time else { return ordinal(other.precision) - other.ordinal(other.precision) }
    return seconds == other.seconds ? Int(nanoseconds) - Int(other.nanoseconds) : Int(seconds - other.seconds)
  }

  /// The year, month or day that it falls in, as far as it tells.
  package func text(to limit: Precision) -> String {
    func padded(_ number: Int, _ power: Int) -> Substring { String(power + number).dropFirst() }
    let shown = min(limit, precision)
    return padded(year, 10_000) + (shown >= .month ? "-\(padded(month, 100))" : "")
      + (shown >= .day ? "-\(padded(day, 100))" : "")
  }

  private func ordinal(_ limit: Precision) -> Int {
    year * 10_000 + (limit >= .month ? month * 100 : 0) + (limit >= .day ? day : 0)
  }

  /// Days since 1970 in the Gregorian calendar. Month 13 is the next year's January.
  private static func days(_ year: Int, _ month: Int, _ day: Int) -> Int {
    // Years that start in March end with their leap day. Adding 400 keeps the divisions positive.
    let (years, months) = month > 2 ? (year + 400, month - 3) : (year + 399, month + 9)
    let leapDays = years / 4 - years / 100 + years / 400
    return years * 365 + leapDays + (153 * months + 2) / 5 + day - 865_566
  }
}

private struct DateScanner {
  let text: Bytes
  var position: Int = 0

  var isAtEnd: Bool { position == text.count }

  mutating func take(_ character: Unicode.Scalar) -> Bool {
    guard !isAtEnd, text[position] == UInt8(ascii: character) else { return false }
    position += 1
    return true
  }

  mutating func number(digits: Int, in range: ClosedRange<Int>) -> Int? {
    guard position + digits <= text.count else { return nil }
    var number = 0
    for index in position..<position + digits {
      guard text[index] &- 0x30 < 10 else { return nil }
      number = number * 10 + Int(text[index] - 0x30)
    }
    position += digits
    return range.contains(number) ? number : nil
  }

  mutating func time() -> (seconds: Int, nanoseconds: UInt32)? {
    guard let hour = number(digits: 2, in: 0...23), take(":"), let minute = number(digits: 2, in: 0...59)
    else { return nil }
    guard take(":") else { return (hour * 3600 + minute * 60, 0) }
    guard let second = number(digits: 2, in: 0...60) else { return nil }
    var (nanoseconds, place) = (0, 1_000_000_000)
    if take(".") || take(",") {
      while let digit = number(digits: 1, in: 0...9) {
        place /= 10
        nanoseconds += digit * place
      }
      guard place < 1_000_000_000 else { return nil }
    }
    return (hour * 3600 + minute * 60 + second, UInt32(nanoseconds))
  }

  /// In seconds.
  mutating func offset() -> Int? {
    if isAtEnd || take("Z") || take("z") { return 0 }
    _ = take(" ")
    let sign = take("+") ? 1 : take("-") ? -1 : 0
    guard sign != 0, let hours = number(digits: 2, in: 0...23) else { return nil }
    guard !isAtEnd else { return sign * hours * 3600 }
    _ = take(":")
    return number(digits: 2, in: 0...59).map { sign * (hours * 3600 + $0 * 60) }
  }
}
