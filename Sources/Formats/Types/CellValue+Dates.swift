import Primitives

/// Dates as people write them, with or without a time. No time is moved to another zone.
extension CellValue {
  private typealias Text = ArraySlice<UInt8>

  /// In English, German, French, Spanish, Italian, Portuguese and Dutch.
  private static let monthNames: [String] = [
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz maerz mrz mars marzo março maart mrt", "april avril abril aprile",
    "may mai mayo maggio maio mei", "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho", "august août aout agosto augustus",
    "september septembre septiembre settembre setembro", "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro", "december dezember décembre decembre diciembre dicembre dezembro",
  ]
  /// By each name and each of its starts of three letters or more, unless two months share that.
  private static let months: [String: Int?] = Dictionary(
    monthNames.enumerated().flatMap { index, names in
      names.split(separator: " ").flatMap { name in
        (3...name.count).map { (String(name.prefix($0)), index + 1) }
      }
    }, uniquingKeysWith: { $0 == $1 ? $0 : nil })
  private static let fillers: Set<Substring> = Set(
    """
    st nd rd th er of de at t mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday \
    friday saturday sunday
    """.split(separator: " "))
  /// Chinese, Japanese and Korean put these after the year, the month and the day.
  private static let units: Set<String> = ["年", "月", "日", "년", "월", "일"]

  /// Nil if the text is no date.
  static func date(_ text: ArraySlice<UInt8>) -> CellValue? {
    var (dayPart, time) = (text, Bytes())
    if let colon = text.firstIndex(of: 0x3A) {
      guard let end = text[..<colon].lastIndex(where: { !$0.isDigit }), let clock = clock(text[(end + 1)...])
      else { return nil }
      (dayPart, time) = (text[...end], [0x54] + clock)
    }
    guard let parts = DateParts(dayPart) else { return nil }
    let lengths = parts.numbers.map(\.count)
    let numbers = parts.numbers.compactMap(\.smallNumber)
    guard numbers.count == lengths.count else { return nil }
    func day(_ year: Int, _ month: Int, _ day: Int) -> Bytes? {
      isoDay(year: year, month: month, day: day).map { $0 + time }
    }
    func certain(_ text: Bytes?) -> CellValue? { text.map { .date(Readings(first: $0, second: $0)) } }

    if let month = parts.month {
      switch lengths {
      case [4] where time.isEmpty: return certain(day(numbers[0], month, 1)?.dropLast(3))
      case [4, 1], [4, 2]: return certain(day(numbers[0], month, numbers[1]))
      case [1, 4], [2, 4]: return certain(day(numbers[1], month, numbers[0]))
      case [1, 2], [2, 2]: return .dateWithShortYear
      default: return nil
      }
    }
    if lengths == [4, 2] && parts.marks == [0x2D] && time.isEmpty {
      return certain(day(numbers[0], numbers[1], 1)?.dropLast(3))
    }
    guard lengths.count == 3, parts.marks.count == 2, parts.marks[0] == parts.marks[1], lengths[1] <= 2 else {
      return nil
    }
    if lengths[0] == 4 && lengths[2] <= 2 { return certain(day(numbers[0], numbers[1], numbers[2])) }
    guard lengths[0] <= 2, lengths[2] == 2 || lengths[2] == 4 else { return nil }
    let year = lengths[2] == 2 ? 2000 : numbers[2]
    let readings = Readings(
      first: day(year, numbers[1], numbers[0]), second: day(year, numbers[0], numbers[1]))
    // Any other year makes it a code of the same shape. 9999 is how databases say "no end".
    guard (1500...2500).contains(year) || year == 9999, readings.first ?? readings.second != nil else {
      return nil
    }
    return lengths[2] == 2 ? .dateWithShortYear : .date(readings)
  }

  /// Whether searches take the cell for a month, a day or a time as it stands.
  static func isStandardDate(_ cell: Bytes) -> Bool { ISODate(cell).map { $0.precision > .year } ?? false }

  /// Such as `2024-03-10`; nil if there is no such day.
  static func isoDay(year: Int, month: Int, day: Int) -> Bytes? {
    let text = Bytes([year.digits(4), month.digits(2), day.digits(2)].joined(separator: [0x2D]))
    return year > 0 && ISODate(text) != nil ? text : nil
  }

  /// Such as `08:30:00`, `20:30:00.25` or `08:30:00+01:00`.
  private static func clock(_ text: Text) -> Bytes? {
    var rest = text
    guard var hour = rest.take(while: \.isDigit).smallNumber, rest.skip(":"),
      let minute = twoDigits(&rest), let second = rest.skip(":") ? twoDigits(&rest) : 0
    else { return nil }
    let fraction = rest.skip(".") || rest.skip(",") ? rest.take(while: \.isDigit) : []
    _ = rest.skip(" ")
    let isAfternoon = rest.skip("pm") || rest.skip("p.m.")
    if isAfternoon || rest.skip("am") || rest.skip("a.m.") {
      guard (1...12).contains(hour) else { return nil }
      hour = hour % 12 + (isAfternoon ? 12 : 0)
    }
    guard hour < 24, minute < 60, second <= 60, let zone = zone(rest) else { return nil }
    let whole = [hour, minute, second].map { $0.digits(2) }.joined(separator: [0x3A])
    return Bytes(whole) + (fraction.isEmpty ? [] : [0x2E] + fraction) + zone
  }

  /// Empty if the text names no zone, and nil if it is something else.
  private static func zone(_ text: Text) -> Bytes? {
    var rest = text.drop { $0 == 0x20 }
    let isUTC = rest.skip("z") || rest.skip("utc") || rest.skip("gmt")
    guard let sign = rest.popFirst() else { return isUTC ? [0x5A] : [] }
    guard sign == 0x2B || sign == 0x2D, let hours = twoDigits(&rest) else { return nil }
    _ = rest.skip(":")
    guard let minutes = rest.isEmpty ? 0 : twoDigits(&rest), rest.isEmpty, hours < 24, minutes < 60 else {
      return nil
    }
    return [sign] + hours.digits(2) + [0x3A] + minutes.digits(2)
  }

  private static func twoDigits(_ text: inout Text) -> Int? {
    defer { text = text.dropFirst(2) }
    return text.count >= 2 ? text.prefix(2).smallNumber : nil
  }

  /// The part of a date before its time, taken apart.
  private struct DateParts {
    var numbers: [Text] = []
    var month: Int?
    /// The punctuation after the first two numbers.
    var marks: Bytes = []

    init?(_ text: Text) {
      var rest = text
      while let byte = rest.first {
        if byte.isDigit {
          numbers.append(rest.take(while: \.isDigit))
        } else if byte.isLetter || byte >= 0x80 {
          let word = String(decoding: rest.take { $0.isLetter || $0 >= 0x80 }, as: UTF8.self)
          if month == nil, let found = CellValue.months[word] ?? nil {
            month = found
          } else if CellValue.units.contains(word) {
            if numbers.count < 3 { marks.append(0x2F) }
          } else if !CellValue.fillers.contains(word[...]) {
            return nil
          }
        } else {
          rest.removeFirst()
          guard " ,./-".utf8.contains(byte) else { return nil }
          if byte != 0x20 && byte != 0x2C && (1...2).contains(numbers.count) { marks.append(byte) }
        }
      }
    }
  }
}
