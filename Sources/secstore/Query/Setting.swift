import Formats
import FoundationEssentials
import SecureStorage

extension Command {
  static let set: Command = Command(
    name: "set", operands: "KEY [FIELD=VALUE...]", summary: "Change single fields of a record",
    details: """
      A field is a dotted path, in which a number picks an element of an array; the position after the last appends. \
      A value is JSON, or else text: write 'zip="123"' for a text of digits. Missing objects on the way are made. \
      Fields are set in their order and then unset, all in one transaction, and every other byte of the document \
      stays as it is.

      Other users of the machine can see a command's arguments. For a value that they must not see, use edit or shell.
      """,
    flags: [.unset, .setRevision] + Flag.owner,
    examples: ["secstore set Patient/42 address.city=York active=true --unset phone"]
  ) { context in
    let arguments = context.arguments
    let changes =
      try arguments.operands.dropFirst().map(FieldChange.init(argument:))
      + FieldChange.removing(arguments.values(.unset))
    guard !changes.isEmpty else {
      throw StoreError.usage("There is nothing to change.", hint: "Give FIELD=VALUE or --unset FIELD.")
    }
    let expected: UInt64? = try arguments.number(.setRevision)
    let (before, revision) = try context.records().transaction { transaction in
      (
        try transaction.info(forKey: arguments[0]),
        try transaction.changeFields(changes, forKey: arguments[0], ifRevision: expected)
      )
    }
    let (key, isChanged) = (before?.key ?? arguments[0], revision != before?.revision)
    try context.report(
      ["key": key, "revision": revision, "changed": isChanged],
      isChanged ? "Stored \"\(key)\"." : "Nothing was changed.")
  }
}

extension FieldChange {
  /// Removing an element moves those behind it, so the highest positions go first, and each only once.
  fileprivate static func removing(_ fields: [String]) throws -> [FieldChange] {
    let paths = try fields.map { (try JSONPath(field: $0), $0) }
    return Dictionary(paths) { first, _ in first }.sorted { $1.key.precedes($0.key) }.map {
      .remove($0.value)
    }
  }

  fileprivate init(argument: String) throws {
    let bytes = Bytes(argument.utf8)
    var offset = 0
    while offset < bytes.count, bytes[offset] != UInt8(ascii: "=") {
      offset += bytes[offset] == UInt8(ascii: "\\") ? 2 : 1
    }
    guard offset < bytes.count else {
      throw StoreError.usage("A change is a field, = and a value.", hint: "Write it like address.city=York.")
    }
    // Otherwise 'age = 3' and 'age+=1' would add a field under a name that nobody meant.
    if let last = bytes[..<offset].last, " <>!+".utf8.contains(last),
      bytes[..<offset].dropLast().last != UInt8(ascii: "\\")
    {
      throw StoreError.usage(
        "The field of a change ends in a space or an operator.",
        hint:
          "Write it like address.city=York. If that character is part of the name, put a backslash before it."
      )
    }
    var json = Bytes(bytes[(offset + 1)...])
    if (try? JSON.validate(json)) == nil {
      let text = String(decoding: json, as: UTF8.self)
      json = []
      json.append(jsonString: text)
    }
    self = .set(String(decoding: bytes[..<offset], as: UTF8.self), toJSON: Data(json))
  }
}

extension Flag {
  fileprivate static let unset: Flag = Flag(
    "--unset", value: "FIELD", "Remove this field", isRepeatable: true)
  fileprivate static let setRevision: Flag = Flag(
    "--if-revision", value: "N", "Change the record only if it is at this revision")
}
