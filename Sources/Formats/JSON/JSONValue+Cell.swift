import Primitives

extension JSONValue {
  /// How a table shows the value: text as it is, nothing for null, and anything else as JSON.
  package var cell: Bytes { kind == .null ? [] : string.map { Bytes($0.utf8) } ?? oneLine }

  /// As it is spelled, unless that takes more than one line.
  package var oneLine: Bytes {
    var json = Bytes()
    withUnsafeBytes { json.append(oneLineJSON: $0) }
    return json
  }
}
