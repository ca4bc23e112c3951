import Primitives

struct Row {
  var cells: [Bytes]
  /// The cells that are held as numbers, and not as text.
  var numberColumns: Set<Int> = []
}

/// What the values of a column come from.
protocol Table: AnyObject {
  /// How messages name it.
  var name: String { get }
  var traits: TableTraits { get }

  /// Such as `line 3 of notes.csv`.
  func place(ofLine line: Int) -> String
}

/// The rows of a table below its header: of delimited text, or of a workbook's sheet.
protocol RowSource: Table {
  var header: TableHeader { get }
  var notes: [ImportNote] { get }
  /// Where the last row began.
  var line: Int { get }

  /// Passes over empty rows.
  func next() throws -> Row?
}

/// What the kind of a table means for its cells.
struct TableTraits {
  /// Whether each cell says which column it is in, so that a short or a long row is no sign of damage.
  var hasCellPositions: Bool = false
  /// Semicolons part the cells where the comma is the decimal mark. `1.234` may then be a thousand and more.
  var mayGroupWithPoints: Bool = false
  var dateSystem: DateSystem = .from1900
}

struct TableHeader {
  /// Without the spaces around them. An unnamed column has an empty one.
  let names: [String]
  /// Nil if the user gave the names.
  var line: Int?
  /// The most cells that any row above the header has filled.
  var widthAbove: Int = 0
  /// Such as a row of units, or the file's own header where the user gave the names.
  var firstRowLooksLikeHeader: Bool = false

  /// Ignores letter case, spaces, hyphens and underscores.
  static func folded(_ name: String) -> String {
    name.lowercased().filter { !$0.isWhitespace && $0 != "_" && $0 != "-" }
  }

  static func name(_ cell: Bytes) -> String {
    String(decoding: cell, as: UTF8.self).trimmed { $0.isSpaceOrNewline || $0 == "\u{FEFF}" }
  }
}
