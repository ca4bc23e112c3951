import Primitives

/// How the cells of one column are converted. Making one decides it, from the survey of the whole column.
struct ColumnType {
  enum Kind {
    case text, numbers, dates
    /// Numbers that count a spreadsheet's days, perhaps among written dates.
    case serialDates
  }

  /// One of the two things that a column's spelling may leave open, and the words for it.
  private struct Question {
    let values: String
    let first: String
    let second: String
    let advice: ImportAdvice

    static let decimalMark: Question = Question(
      values: "numbers", first: "with a decimal point", second: "with a decimal comma",
      advice: .chooseDecimalMark)
    static let dateOrder: Question = Question(
      values: "dates", first: "day first", second: "month first", advice: .chooseDateOrder)
  }

  let name: String
  private(set) var kind: Kind = .text
  private(set) var notes: [ImportNote] = []
  private let table: any Table
  private let hasTimes: Bool
  private var hasDecimalPoint: Bool = true
  private var isDayFirst: Bool = true

  /// Throws if the column could be read in two ways.
  init(
    named name: String, in table: any Table, survey: ColumnSurvey, rules: TypeRules, holdsSerials: Bool,
    mayGroupWithPoints: Bool
  ) throws {
    self.name = name
    self.table = table
    hasTimes = survey.hasFractions
    switch survey.content {
    case _ where holdsSerials: kind = .serialDates
    case .dates: kind = .dates
    case .numbers where survey.identifiers == 0:
      kind = .numbers
      notes += survey.serialDateNote(column: name, of: table.name).map { [$0] } ?? []
    case .numbers where survey.hasLocalNumbers: noteText(because: "some have leading zeros or over 15 digits")
    case .text where survey.hasLocalNumbers || survey.hasLocalDates:
      noteText(because: "most are not numbers or dates")
    case .numbers, .text, .datesWithShortYears:
      notes += survey.shortYearNote(column: name, of: table.name).map { [$0] } ?? []
    }
    if kind == .numbers || kind == .serialDates {
      // A column like 1.234 is in standard spelling, which is doubted only where commas are decimal marks.
      let usual = survey.hasLocalNumbers || mayGroupWithPoints ? nil : true
      hasDecimalPoint = try decide(
        .decimalMark, survey.decimalMark, given: rules.hasDecimalPoint, usual: usual)
    }
    if kind == .dates || kind == .serialDates {
      isDayFirst = try decide(.dateOrder, survey.dateOrder, given: rules.isDayFirst, usual: nil)
    }
  }

  /// The cell in standard spelling; nil if it is not of the column's type.
  func converted(_ value: CellValue) -> Bytes? {
    switch (kind, value) {
    case (.numbers, .number(let readings)): hasDecimalPoint ? readings.first : readings.second
    case (.serialDates, .number(let readings)):
      (hasDecimalPoint ? readings.first : readings.second).flatMap(date)
    case (.dates, .date(let readings)), (.serialDates, .date(let readings)):
      isDayFirst ? readings.first : readings.second
    default: nil
    }
  }

  private func date(ofSerial number: Bytes) -> Bytes? {
    // No serial has eight digits, so this is a date such as 20240310.
    if number.count == 8, let digits = number[...].smallNumber {
      return CellValue.isoDay(year: digits / 10_000, month: digits / 100 % 100, day: digits % 100)
    }
    // Text holds too few digits for anything finer than seconds.
    return Double(String(decoding: number, as: UTF8.self))
      .flatMap { SerialDate($0, in: table.traits.dateSystem, stepMilliseconds: 1000) }?
      .text(alwaysWithTime: hasTimes)
  }

  /// True for the first of the question's two conventions.
  private mutating func decide(
    _ question: Question, _ evidence: ColumnSurvey.Evidence, given: Bool?, usual: Bool?
  ) throws
    -> Bool
  {
    let subject = "The \(question.values) in the column \"\(name)\""
    func way(_ isFirst: Bool) -> String { isFirst ? question.first : question.second }
    func refusal(_ problem: String) -> StoreError {
      StoreError(.invalidRecord, "\(subject) \(problem).", advice: question.advice)
    }
    switch (evidence.onlyFirst, evidence.onlySecond) {
    case (let first?, let second?):
      if let given { return given }
      throw refusal(
        "are written \(way(true)) at \(table.place(ofLine: first)), but \(way(false)) at \(table.place(ofLine: second))"
      )
    case (let line?, nil), (nil, let line?):
      let shown = evidence.onlyFirst != nil
      guard given != shown, given != nil || evidence.ambiguous != nil else { return shown }
      guard given == nil || evidence.ambiguous == nil else {
        throw refusal(
          "cannot be read \(way(!shown)): the one at \(table.place(ofLine: line)) is written \(way(shown))")
      }
      if given != nil || shown != usual {
        notes.append(
          ImportNote("\(subject) were read \(way(shown)), as \(table.place(ofLine: line)) shows them to be."))
      }
      return shown
    case (nil, nil):
      guard let line = evidence.ambiguous, given == nil else { return given ?? true }
      guard let usual else {
        throw refusal("could be read \(way(true)) or \(way(false)), as at \(table.place(ofLine: line))")
      }
      notes.append(
        ImportNote("\(subject) of \(table.name) were read \(way(usual)).", advice: question.advice))
      return usual
    }
  }

  private mutating func noteText(because reason: String) {
    notes.append(
      ImportNote("The cells in the column \"\(name)\" of \(table.name) stay text, because \(reason)."))
  }
}
