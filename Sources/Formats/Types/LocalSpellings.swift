import Primitives

/// Watches a table whose cells stay text, for numbers and dates that searches would not understand.
///
/// It is on the path of every plain import. So after the first rows it drops the columns that are decided,
/// and only glances at the others.
struct LocalSpellings {
  private static let rowsInFull: Int = 200
  private static let rowsBetweenReviews: Int = 256

  private let traits: TableTraits
  private let ignored: Int?
  private var surveys: [ColumnSurvey] = []
  private var watched: [Int] = []
  private var rowCount: Int = 0

  init(traits: TableTraits, ignoring column: Int?) {
    self.traits = traits
    ignored = column
  }

  mutating func add(_ row: Row) {
    while surveys.count < row.cells.count {
      if surveys.count != ignored { watched.append(surveys.count) }
      surveys.append(ColumnSurvey())
    }
    rowCount += 1
    for column in watched where column < row.cells.count {
      if rowCount <= Self.rowsInFull {
        surveys[column].add(row.cells[column], isNumber: row.numberColumns.contains(column), line: 0)
      } else {
        surveys[column].glance(at: row.cells[column])
      }
    }
    guard rowCount.isMultiple(of: Self.rowsBetweenReviews) else { return }
    watched = watched.filter { column in
      let survey = surveys[column]
      return !survey.isSurelyText && survey.content != .datesWithShortYears && !isLocal(survey)
    }
  }

  func notes(on names: [String], of table: String) -> [ImportNote] {
    let columns = Array(zip(names, surveys))
    let local = [(ColumnSurvey.Content.numbers, "numbers"), (.dates, "dates")].compactMap {
      content, noun -> ImportNote? in
      let names = columns.filter { $1.content == content && isLocal($1) }.map(\.0)
      guard !names.isEmpty else { return nil }
      return ImportNote(
        "In \(table), the \(noun) in the \(names.count == 1 ? "column" : "columns") \(names.quotedList) have "
          + "a local spelling. They stay text, so searches will not compare them as \(noun).",
        advice: .convertTypes)
    }
    return local
      + columns.compactMap {
        $1.serialDateNote(column: $0, of: table) ?? $1.shortYearNote(column: $0, of: table)
      }
  }

  private func isLocal(_ survey: ColumnSurvey) -> Bool {
    switch survey.content {
    case .dates: return survey.hasLocalDates
    case .numbers:
      let marks = survey.decimalMark
      return survey.hasLocalNumbers
        || (marks.ambiguous != nil && marks.onlyFirst == nil && surveys.mayGroupWithPoints(traits))
    case .text, .datesWithShortYears: return false
    }
  }
}
