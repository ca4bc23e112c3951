import Formats

/// How an import finds its records, converts them, and treats those that exist.
///
/// ```swift
/// var options = ImportOptions(key: "patient/{id}")
/// options.types = ImportOptions.Types(dateOrder: .dayFirst)
/// options.updatesExisting = true
/// options.deletesMissingWithPrefix = "patient/"
/// ```
public struct ImportOptions: Sendable {
  /// How a table's columns of numbers become JSON numbers, and its columns of dates ISO 8601 text.
  ///
  /// Each column is decided from all its cells. One that could be read in two ways is refused, unless these
  /// settings say which holds. In JSON, only top-level fields in a local spelling are converted.
  public struct Types: Sendable {
    /// What comes first in a date such as `04/03/1955`.
    public enum DateOrder: Sendable {
      case dayFirst, monthFirst
    }

    /// What starts the fraction in a number such as `1,234` or `1.234`.
    public enum DecimalMark: Sendable {
      case point, comma
    }

    /// For a column whose own dates do not show it.
    public var dateOrder: DateOrder?
    /// For a column whose own numbers do not show it.
    public var decimalMark: DecimalMark?
    /// The columns whose numbers are a spreadsheet's serial dates, such as 45361 for 2024-03-10.
    public var serialDateColumns: [String]

    /// By default everything is left to the cells.
    public init(
      dateOrder: DateOrder? = nil, decimalMark: DecimalMark? = nil, serialDateColumns: [String] = []
    ) {
      self.dateOrder = dateOrder
      self.decimalMark = decimalMark
      self.serialDateColumns = serialDateColumns
    }
  }

  /// Makes each record's key from its fields, as in `{resourceType}/{id}`. `{field?}` may be empty, `{@row}`
  /// is the record's number and `{@uuid}` is random. Without a template the input must be what export writes.
  public var key: String?
  /// By default the content decides. gzip and workbooks are always recognised.
  public var format: RecordFormat?
  /// In JSON, the dotted path to the records, such as `data` or `entry.resource`.
  public var recordPath: String?
  /// The names of the columns of a table that has no header.
  public var columns: [String]?
  /// Whether cells that are missing at a row's end are empty. Otherwise such a row is an error.
  public var padsRows: Bool = false
  /// The sheet of a workbook. By default it is the first that is not hidden.
  public var sheet: String?
  /// With nil, every cell of a table stays text.
  public var types: Types?
  /// Whether a key may exist already, or come twice. The last record wins.
  public var replacesExisting: Bool = false
  /// Whether a record that exists is overwritten if its content differs, and left untouched if not.
  public var updatesExisting: Bool = false
  /// In an update, deletes the records with this prefix whose keys the input lacks. An input that has no key
  /// with the prefix, or a source with no records, is then refused.
  public var deletesMissingWithPrefix: String?
  /// Whether a record is left out if its key was erased and is not in use again. Otherwise a note names it.
  public var skipsErased: Bool = false
  /// Checks the input against the store, gives the same counts, and writes nothing.
  public var isDryRun: Bool = false

  /// The defaults, with this key template.
  public init(key: String? = nil) { self.key = key }

  /// Throws if the options make no sense.
  func reading() throws -> ReadingOptions {
    guard updatesExisting || deletesMissingWithPrefix == nil else {
      throw StoreError(
        .invalidArgument, "Only an update deletes missing records.", hint: "Set updatesExisting as well.")
    }
    guard columns?.contains(where: { !$0.allSatisfy(\.isWhitespace) }) != false else {
      throw StoreError(.invalidArgument, "The list of columns names none.", advice: .nameColumns)
    }
    var reading = ReadingOptions(format: format?.reading, template: try key.map(KeyTemplate.init))
    reading.recordPath = recordPath
    reading.columns = columns
    reading.padsRows = padsRows
    reading.sheet = sheet
    reading.types = types.map { types in
      TypeRules(
        isDayFirst: types.dateOrder.map { $0 == .dayFirst },
        hasDecimalPoint: types.decimalMark.map { $0 == .point },
        serialDateColumns: types.serialDateColumns)
    }
    return reading
  }
}
