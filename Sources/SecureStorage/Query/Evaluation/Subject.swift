import Formats

/// What a query is evaluated on: a document, or the fields of it that an index entry holds.
enum Subject {
  case document(JSONValue, key: String)
  /// Each path has one value or none.
  case fields([JSONPath], values: [JSONValue?])

  func containsValue(at path: JSONPath, where test: (JSONValue) -> Bool) -> Bool {
    switch self {
    case .document(let document, _): document.containsValue(at: path, where: test)
    case .fields(let paths, let values): paths.firstIndex(of: path).flatMap { values[$0] }.map(test) ?? false
    }
  }

  func forEachValue(at path: JSONPath, _ visit: (JSONValue) -> Void) {
    _ = containsValue(at: path) { value in
      visit(value)
      return false
    }
  }

  /// Whether the field is there, even as null. Nil if this cannot tell.
  func has(_ path: JSONPath) -> Bool? {
    switch self {
    case .document(let document, _): document.containsField(at: path) { _ in true }
    case .fields(let paths, let values): paths.firstIndex(of: path).map { values[$0] != nil }
    }
  }
}
