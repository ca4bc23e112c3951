import Primitives

package struct KeyedDocument: Sendable {
  package let key: String
  /// JSON that has been checked.
  package let document: Bytes
}

/// Makes records of JSON or of a table.
protocol RecordSource: AnyObject {
  /// Where the last record began, such as `line 3 of notes.csv`.
  var place: String { get }
  var notes: [ImportNote] { get }

  /// `number` is what `{@row}` stands for.
  func next(number: Int) throws -> KeyedDocument?
}

/// The records of one file that a user imports, read one at a time.
package final class RecordFile {
  package enum Format: Sendable {
    /// Each value is a record, even an array.
    case jsonLines
    /// Each value is a record, except that an array holds records.
    case json
    case table
  }

  package let name: String
  /// Nil for a workbook with nothing in it.
  private let records: (any RecordSource)?
  /// Nil for a workbook.
  private let text: TextInput?
  private let options: ReadingOptions
  private let recordsBefore: Int
  /// How many records have been read.
  package private(set) var count: Int = 0

  /// `{@row}` goes on from `recordsBefore`, so that it differs between the files of one import.
  package init(_ source: any ByteSource, name: String, options: ReadingOptions, recordsBefore: Int = 0) throws
  {
    self.name = name
    self.options = options
    self.recordsBefore = recordsBefore
    let source = try PeekedSource(source, count: ZipArchive.signature.count)
    if source.start == ZipArchive.signature {
      text = nil
      records = try SheetRows(ZipArchive(source, name: name), options: options).map {
        try TableRecords($0, options: options)
      }
    } else {
      let isCompressed = source.start.starts(with: GzipSource.signature)
      let input = TextInput(isCompressed ? try GzipSource(source, name: name) : source, name: name)
      text = input
      records = try Self.records(in: input, options: options)
    }
  }

  /// Where the last record began, such as `line 3 of notes.csv`.
  package var place: String { records?.place ?? name }

  /// What was assumed or passed over so far, for the user to see.
  package var notes: [ImportNote] {
    let general = [text?.encodingNote, count == 0 ? "\(name) holds no records." : unusedOptionNote]
    return general.compactMap { $0.map { ImportNote($0) } } + (records?.notes ?? [])
  }

  /// Once all is read, a sign that the file lacks records which its source still has.
  package var signOfMissingRecords: String? {
    count == 0 ? "\(name) holds no records" : (records as? JSONRecords)?.gap
  }

  package func next() throws -> KeyedDocument? {
    do {
      let record = try records?.next(number: recordsBefore + count + 1)
      if record != nil { count += 1 }
      return record
    } catch let fault as RecordFault {
      throw fault.reported(at: place)
    }
  }

  /// The files of one import may have different forms, so an option for another form is no error.
  private var unusedOptionNote: String? {
    if records is JSONRecords && options.columns != nil {
      return "\(name) is JSON, so its own field names were used, not the columns that were given."
    }
    if records is JSONRecords && options.types != nil && options.template == nil {
      return "\(name) is an export, which has its types already, so nothing was converted."
    }
    if records is TableRecords && options.recordPath != nil {
      return "\(name) is a table, so its rows were imported. A path to the records applies only to JSON."
    }
    return text != nil && options.sheet != nil ? "\(name) is not a workbook, so all of it was read." : nil
  }

  private static func records(in input: TextInput, options: ReadingOptions) throws -> any RecordSource {
    try input.fill(TableLayout.sampleLength)
    let start = TextStart(input.unread.part(0..<min(input.unread.count, TableLayout.sampleLength)))
    if let markup = start.markupLanguage {
      throw StoreError(
        .invalidRecord, "\(input.name) is \(markup), which cannot be imported.",
        hint: "Convert it to JSON or CSV first, or export it from its program in one of those forms.")
    }
    // A key without fields names one document, whatever that holds.
    let isOneDocument = options.template?.fields.isEmpty == true
    let format = options.format ?? (isOneDocument || start.looksLikeJSON ? .json : .table)
    if format == .table && !(start.isBlank && input.hasEnded) {
      return try TableRecords(TextRows(input, options: options), options: options)
    }
    return try JSONRecords(input, splitsArrays: format == .json && !isOneDocument, options: options)
  }
}
