import FoundationEssentials

/// How `Codable` values become JSON and back. By default as Foundation does, with dates in seconds since 2001.
public struct RecordCoding: Sendable {
  private let makeEncoder: @Sendable () -> JSONEncoder
  private let makeDecoder: @Sendable () -> JSONDecoder

  /// Uses the coders that the closures make, one for each call.
  public init(
    encoder: @escaping @Sendable () -> JSONEncoder = { JSONEncoder() },
    decoder: @escaping @Sendable () -> JSONDecoder = { JSONDecoder() }
  ) {
    makeEncoder = encoder
    makeDecoder = decoder
  }

  // Foundation's own errors may quote the content, so only the field's path is passed on.

  package func encode(_ value: some Encodable, key: String) throws -> Data {
    do { return try makeEncoder().encode(value) } catch EncodingError.invalidValue(_, let context) {
      throw StoreError(
        .typeMismatch,
        "The value for \"\(key)\" cannot be written as JSON, at \(Self.name(context.codingPath)).",
        hint: "JSON has no infinite numbers and no NaN.", key: key)
    }
  }

  package func decode<Value: Decodable>(_ type: Value.Type, from json: Data, key: String) throws -> Value {
    do { return try makeDecoder().decode(type, from: json) } catch let error as DecodingError {
      let fault: String =
        switch error {
        case .keyNotFound(let field, let context): "\(Self.name(context.codingPath + [field])) is missing"
        case .valueNotFound(_, let context): "\(Self.name(context.codingPath)) is null"
        case .typeMismatch(let wanted, let context):
          "\(Self.name(context.codingPath)) is not of type \(wanted)"
        case .dataCorrupted(let context): "\(Self.name(context.codingPath)) has a value that the type refuses"
        @unknown default: "it has another shape"
        }
      throw StoreError(
        .typeMismatch, "The record \"\(key)\" does not fit \(type): \(fault).",
        hint: "The record itself is intact. Load it as another type or as JSON, or migrate it.", key: key)
    }
  }

  private static func name(_ path: [any CodingKey]) -> String {
    guard !path.isEmpty else { return "the document" }
    return "the field " + path.map { $0.intValue.map(String.init) ?? $0.stringValue }.joined(separator: ".")
  }
}
