import Formats
import FoundationEssentials

/// A change to one field of a document. The field is a dotted path, in which a number picks an element.
public struct FieldChange: Sendable {
  private enum Action: Sendable {
    case json(Data)
    case value(any Encodable & Sendable)
    case removal
  }

  private let field: String
  private let action: Action

  /// Gives the field a value, as the store's coding writes it. Missing objects on the way are made.
  public static func set(_ field: String, to value: some Encodable & Sendable) -> FieldChange {
    FieldChange(field: field, action: .value(value))
  }

  /// Gives the field a JSON value, byte for byte.
  public static func set(_ field: String, toJSON json: Data) -> FieldChange {
    FieldChange(field: field, action: .json(json))
  }

  /// Removes the field, if it is there.
  public static func remove(_ field: String) -> FieldChange { FieldChange(field: field, action: .removal) }

  fileprivate func apply(in editor: inout JSONEditor, key: String, coding: RecordCoding) throws {
    let path = try JSONPath(field: field)
    let json: Data? =
      switch action {
      case .json(let json): json
      case .value(let value): try coding.encode(value, key: key)
      case .removal: nil
      }
    let value = try json.map { try JSONValue(validating: Bytes($0)).bytes }
    do throws(JSONEditor.Obstacle) {
      if let value { try editor.set(path, to: value) } else { try editor.remove(path) }
    } catch {
      let (cause, hint) =
        switch error {
        case .scalar:
          ("a value on the way is neither an object nor an array", "Replace that value as a whole.")
        case .nameInArray:
          ("there is an array on the way", "Name one element by its position, as in name.0.family.")
        case .pastEndOfArray:
          ("an array on the way is too short", "Positions count from 0. The one after the last appends.")
        }
      throw StoreError(
        .typeMismatch, "The field \"\(field)\" of \"\(key)\" cannot be changed: \(cause).", hint: hint,
        key: key)
    }
  }
}

extension Transaction {
  /// Changes single fields of a record, in their order, and returns its revision. Every other byte of the
  /// document stays as it is. If one change fails, or none makes a difference, nothing is saved.
  @discardableResult
  public func changeFields(_ changes: [FieldChange], forKey key: String, ifRevision revision: UInt64? = nil)
    throws -> UInt64
  {
    guard let record = try record(forKey: key) else { throw StoreError.recordNotFound(key) }
    try record.requireNoFile()
    var editor = JSONEditor(Bytes(record.json))
    for change in changes { try change.apply(in: &editor, key: record.key, coding: coding) }
    let json = Data(editor.document)
    if json == record.json, revision ?? record.revision == record.revision { return record.revision }
    return try saveJSON(json, forKey: key, ifRevision: revision)
  }
}

extension RecordStore {
  /// Changes single fields of a record in one atomic step, and returns its revision. Every other byte of
  /// the document stays as it is, so fields that this program does not know are kept.
  ///
  /// ```swift
  /// try store.changeFields([.set("address.city", to: "York"), .remove("phone")], forKey: "Patient/42")
  /// ```
  ///
  /// - Throws: ``StoreError``: `recordNotFound`, `revisionConflict` if the record is not at `revision`, or
  ///   `typeMismatch` if a path does not fit the document. Nothing is changed then.
  @discardableResult
  public func changeFields(_ changes: [FieldChange], forKey key: String, ifRevision revision: UInt64? = nil)
    throws -> UInt64
  {
    try transaction { try $0.changeFields(changes, forKey: key, ifRevision: revision) }
  }
}
