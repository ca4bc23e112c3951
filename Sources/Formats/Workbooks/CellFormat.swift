import Primitives

/// What a cell's number format says about its meaning. A date is only a number with a date's format.
enum CellFormat: Equatable {
  case number
  /// Such as `00000` or `000-00-0000`, which is how a spreadsheet keeps the zeros of a postcode or an id.
  case zeroPadded(width: Int)
  case date
  case dateAndTime
  case time
  /// Hours that go on past 24, as in `[h]:mm`.
  case duration

  /// The format of each style, in the order in which cells count them.
  static func ofStyles(in workbook: Workbook) throws -> [CellFormat] {
    guard let path = workbook.path(ofPart: "styles") else { return [] }
    var custom: [Int: CellFormat] = [:]
    var formatIDs: [Int] = []
    // Both kinds of element occur in other lists too, with other meanings.
    var list: String?
    try workbook.archive.forEachElement(in: path, onEnd: { if $0 == list { list = nil } }) {
      element, attributes in
      let id = attributes["numFmtId"].flatMap { Int($0) } ?? 0
      switch (list, element) {
      case (nil, "numFmts"), (nil, "cellXfs"): list = element
      case ("numFmts", "numFmt"): custom[id] = CellFormat(code: attributes["formatCode"] ?? "")
      case ("cellXfs", "xf"): formatIDs.append(id)
      default: break
      }
    }
    return formatIDs.map { custom[$0] ?? CellFormat(builtIn: $0) }
  }

  private init(builtIn id: Int) {
    switch id {
    case 14...17, 27...31, 34...36, 50...58, 71...74, 81: self = .date
    case 22, 77: self = .dateAndTime
    case 18...21, 32, 33, 45, 47, 75, 76, 78, 80: self = .time
    case 46, 79: self = .duration
    default: self = .number
    }
  }

  init(code: String) {
    var symbols = ""
    var isElapsed = false
    var rest = code.lowercased().replacing("general", with: "#")[...]
    while let character = rest.popFirst(), character != ";" {
      switch character {
      case "\\", "_", "*": rest = rest.dropFirst()
      case "\"", "[":
        let enclosed = rest.prefix { $0 != (character == "[" ? "]" : "\"") }
        rest = rest[enclosed.endIndex...].dropFirst()
        if character == "[" && !enclosed.isEmpty && enclosed.allSatisfy("hms".contains) { isElapsed = true }
      default: symbols.append(character)
      }
    }
    let hasTime = symbols.contains(where: "hs".contains)
    // Beside hours or seconds an m stands for minutes.
    let hasDate = symbols.contains(where: (hasTime ? "dy" : "dmy").contains)
    if isElapsed {
      self = .duration
    } else if hasDate {
      self = hasTime ? .dateAndTime : .date
    } else if hasTime {
      self = .time
    } else {
      let digits = symbols.filter { $0 != "-" && $0 != " " }
      let isPadded = (2...32).contains(digits.count) && digits.allSatisfy { $0 == "0" }
      self = isPadded ? .zeroPadded(width: digits.count) : .number
    }
  }

  /// A number as the text of its cell: ISO 8601 for a date or a time, and otherwise with all its digits.
  /// `isNumber` is false for a date or a time. Nil if what is stored is no number.
  func text(for stored: Bytes, in system: DateSystem) -> (text: Bytes, isNumber: Bool)? {
    guard let value = Double(String(decoding: stored, as: UTF8.self)), value.isFinite else { return nil }
    if let moment = moment(SerialDate(value, in: system, stepMilliseconds: 1)) { return (moment, false) }
    // Excel stores 52.3 as 52.299999999999997. The shortest spelling of that value is what was typed.
    let isWhole = stored.drop { $0 == 0x2D }.allSatisfy(\.isDigit)
    var text = isWhole ? stored : Bytes(value.description.utf8)
    if text.suffix(2) == [0x2E, 0x30] { text.removeLast(2) }
    if case .zeroPadded(let width) = self, text.count < width, text.allSatisfy(\.isDigit) {
      text = Bytes(repeating: 0x30, count: width - text.count) + text
    }
    return (text, true)
  }

  /// A format never hides a part of the value: a date with a time of day keeps it, and the reverse.
  private func moment(_ serial: SerialDate?) -> Bytes? {
    guard let serial else { return nil }
    switch self {
    case .number, .zeroPadded: return nil
    case .duration: return serial.duration
    case .time where serial.days == 0: return serial.duration
    case .date: return serial.text(alwaysWithTime: false)
    case .time, .dateAndTime: return serial.text(alwaysWithTime: true) ?? serial.duration
    }
  }
}
