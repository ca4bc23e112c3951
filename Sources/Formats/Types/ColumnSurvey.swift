import Primitives

/// What the cells of one column look like, taken together.
struct ColumnSurvey {
  enum Content {
    case text, numbers, dates, datesWithShortYears
  }

  /// What the cells say about which of two conventions the column follows: for each, its first line.
  struct Evidence {
    private(set) var onlyFirst: Int?
    private(set) var onlySecond: Int?
    /// The conventions give this cell different values.
    private(set) var ambiguous: Int?

    fileprivate mutating func add(_ readings: CellValue.Readings, line: Int) {
      if readings.second == nil {
        onlyFirst = onlyFirst ?? line
      } else if readings.first == nil {
        onlySecond = onlySecond ?? line
      } else if readings.first != readings.second {
        ambiguous = ambiguous ?? line
      }
    }
  }

  /// The serial numbers of the years 1910 to 2099.
  private static let likelySerials: ClosedRange<Int> = 3654...73_050
  private static let dateWords: [String] = [
    "date", "born", "birth", "dob", "time", "seen", "datum", "fecha", "naissance",
  ]

  private var numbers: Int = 0
  private var dates: Int = 0
  private var shortYears: Int = 0
  private var texts: Int = 0
  private(set) var identifiers: Int = 0
  /// Values that a search would not understand as they stand.
  private(set) var hasLocalNumbers: Bool = false
  private(set) var hasLocalDates: Bool = false
  private(set) var hasFractions: Bool = false
  private var hasUnlikelySerials: Bool = false
  private(set) var decimalMark: Evidence = Evidence()
  private(set) var dateOrder: Evidence = Evidence()

  /// What at least half of the cells are, not counting empty ones and placeholders.
  var content: Content {
    if dates > 0 && dates >= texts + numbers + identifiers { return .dates }
    if numbers > 0 && numbers >= texts + dates + shortYears { return .numbers }
    return shortYears > texts + numbers + identifiers ? .datesWithShortYears : .text
  }

  /// Whether so much of it is text that more cells will hardly change that.
  var isSurelyText: Bool { texts + identifiers > 100 + 10 * (numbers + dates + shortYears) }

  mutating func add(_ cell: Bytes, isNumber: Bool, line: Int) {
    switch CellValue(cell, isNumber: isNumber) {
    case .empty, .placeholder: break
    case .text: texts += 1
    case .identifier: identifiers += 1
    case .dateWithShortYear: shortYears += 1
    case .date(let readings):
      dates += 1
      dateOrder.add(readings, line: line)
      if !CellValue.isStandardDate(cell) { hasLocalDates = true }
    case .number(let readings):
      numbers += 1
      decimalMark.add(readings, line: line)
      if !CellValue.isStandardNumber(cell) { hasLocalNumbers = true }
      var value = (readings.first ?? readings.second ?? [])[...]
      if !Self.mayBeDate(value.take(while: \.isDigit).smallNumber ?? 0) { hasUnlikelySerials = true }
      if value.contains(where: { $0.isDigit && $0 != 0x30 }) { hasFractions = true }
    }
  }

  /// As a spreadsheet's serial, or as in 20240310.
  private static func mayBeDate(_ number: Int) -> Bool {
    let (year, month, day) = (number / 10_000, number / 100 % 100, number % 100)
    return likelySerials.contains(number)
      || ((1900...2099).contains(year) && (1...12).contains(month) && (1...31).contains(day))
  }

  /// As ``add(_:isNumber:line:)``, but a cell in standard spelling is only counted, which is far quicker.
  mutating func glance(at cell: Bytes) {
    if cell.isEmpty { return }
    if CellValue.isStandardNumber(cell) {
      numbers += 1
    } else if CellValue.isStandardDate(cell) {
      dates += 1
    } else {
      add(cell, isNumber: false, line: 0)
    }
  }

  /// For a column whose name and numbers both suggest a spreadsheet's dates, which only the user can confirm.
  func serialDateNote(column name: String, of table: String) -> ImportNote? {
    guard content == .numbers, !hasUnlikelySerials,
      Self.dateWords.contains(where: { name.lowercased().contains($0) })
    else { return nil }
    return ImportNote(
      "The numbers in the column \"\(name)\" of \(table) may be a spreadsheet's serial dates, or dates "
        + "like 20240310.",
      advice: .nameSerialDates(column: name))
  }

  func shortYearNote(column name: String, of table: String) -> ImportNote? {
    guard content == .datesWithShortYears else { return nil }
    return ImportNote(
      "The dates in the column \"\(name)\" of \(table) stay text, because a year of two digits could be in "
        + "any century. To search them as dates, save the file with years of four digits.")
  }
}

extension Array where Element == ColumnSurvey {
  /// Whether the table gives reason to think that `1.234` is a thousand and more.
  func mayGroupWithPoints(_ traits: TableTraits) -> Bool {
    traits.mayGroupWithPoints || contains { $0.content == .numbers && $0.decimalMark.onlySecond != nil }
  }

  mutating func add(_ row: Row, line: Int) {
    while count < row.cells.count { append(ColumnSurvey()) }
    for (column, cell) in row.cells.enumerated() where !cell.isEmpty {
      self[column].add(cell, isNumber: row.numberColumns.contains(column), line: line)
    }
  }
}
