/// How the records of a file are found and converted. `ImportOptions` documents each choice.
package struct ReadingOptions: Sendable {
  /// Without it the content decides.
  package var format: RecordFile.Format?
  /// Without it the file must be as export writes it.
  package var template: KeyTemplate?
  package var recordPath: String?
  package var columns: [String]?
  package var padsRows: Bool = false
  package var sheet: String?
  package var types: TypeRules?

  package init(format: RecordFile.Format? = nil, template: KeyTemplate?) {
    self.format = format
    self.template = template
  }
}

/// What the user has said about a table's numbers and dates. Nil leaves it to each column's cells.
package struct TypeRules: Sendable {
  let isDayFirst: Bool?
  let hasDecimalPoint: Bool?
  let serialDateColumns: [String]

  package init(isDayFirst: Bool? = nil, hasDecimalPoint: Bool? = nil, serialDateColumns: [String] = []) {
    self.isDayFirst = isDayFirst
    self.hasDecimalPoint = hasDecimalPoint
    self.serialDateColumns = serialDateColumns
  }
}
