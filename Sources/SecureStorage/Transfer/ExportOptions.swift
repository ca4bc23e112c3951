/// The form in which an export writes its records.
public struct ExportOptions: Sendable {
  /// JSON Lines or CSV.
  public var format: RecordFormat
  /// The dotted paths of the fields to write, each as a column in CSV. If there are none, documents are whole.
  public var fields: [String]
  /// Whether CSV starts with a byte order mark, without which Excel misreads all but ASCII.
  public var hasByteOrderMark: Bool = false

  /// By default, whole documents as JSON Lines.
  public init(format: RecordFormat = .jsonLines, fields: [String] = []) {
    self.format = format
    self.fields = fields
  }

  /// CSV that Excel opens correctly.
  public static func excel(fields: [String] = []) -> ExportOptions {
    var options = ExportOptions(format: .csv, fields: fields)
    options.hasByteOrderMark = true
    return options
  }
}

/// What an export wrote.
public struct ExportSummary: Sendable, Equatable {
  /// How many records.
  public internal(set) var exported: Int = 0
  /// Whether CSV has each document as JSON in one column, because a column for each field would lose something.
  public internal(set) var hasJSONColumn: Bool = false
  /// How many of them are stored files, of which only the manifest was written.
  public internal(set) var storedFiles: Int = 0
  /// How many private records the same user has, which only they can export.
  public internal(set) var privateRecordsSkipped: Int = 0
  /// In an export by condition, how many users have records of their own under the prefix, which were not searched.
  public internal(set) var usersSkipped: Int = 0
  /// Why the records or the fields may not be those that were meant.
  public internal(set) var notes: [QueryNote] = []
}

extension ExportSummary {
  /// What the export left out, as warnings.
  package var omissions: [StoreError] {
    let files = StoreError(
      .fileBytesSkipped,
      "The export leaves out the bytes of \(storedFiles) stored file\(storedFiles == 1 ? "" : "s"), and has only each manifest.",
      hint: "Read each file by itself, or make a backup.", remedies: [.readFile])
    return (storedFiles > 0 ? [files] : [])
      + (privateRecordsSkipped > 0 ? [.privateRecordsSkipped(privateRecordsSkipped, by: "The export")] : [])
      + (usersSkipped > 0 ? [.usersSkipped(usersSkipped, by: "The export")] : [])
  }

  package init(storedFiles: Int, privateRecordsSkipped: Int) {
    self.init()
    (self.storedFiles, self.privateRecordsSkipped) = (storedFiles, privateRecordsSkipped)
  }
}
