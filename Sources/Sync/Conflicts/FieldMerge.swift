/// Compares and merges documents field by field. Objects are looked into, and any other value counts as one.
enum FieldMerge {
  private struct Clash: Error {}

  /// Nil if both sides changed one field in different ways. The result depends only on the three documents:
  /// members keep the order of `first`, and those that only `second` has follow.
  static func merge(_ first: Bytes, _ second: Bytes, from ancestor: Bytes) -> Bytes? {
    try? merge(JSONValue(trusted: first), JSONValue(trusted: second), from: JSONValue(trusted: ancestor))
  }

  /// The dotted paths at which the documents are not all the same. An empty path stands for the whole.
  static func differingFields(of documents: [JSONValue?], under path: [String] = []) -> [String] {
    guard let first = documents.first, !documents.allSatisfy({ areSame($0, first) }) else { return [] }
    guard documents.allSatisfy({ $0?.kind == .object }) else { return [path.joined(separator: ".")] }
    return names(in: documents).flatMap { name in
      differingFields(of: documents.map { $0?[name] }, under: path + [name])
    }
  }

  /// Nil stands for an absent field.
  private static func merge(_ first: JSONValue?, _ second: JSONValue?, from ancestor: JSONValue?) throws
    -> Bytes?
  {
    if areSame(first, second) || areSame(second, ancestor) { return first?.bytes }
    if areSame(first, ancestor) { return second?.bytes }
    if let first, let second, first.hasSameContent(as: second, numbersByValue: true) { return first.bytes }
    guard let first, let second, canBeRebuilt(first), canBeRebuilt(second),
      ancestor.map(canBeRebuilt) != false
    else { throw Clash() }
    var fields = JSONFields(capacity: 256)
    for name in names(in: [first, second]) {
      if let value = try merge(first[name], second[name], from: ancestor?[name]) {
        fields.add(name, RawJSON(value))
      }
    }
    return fields.jsonBytes
  }

  private static func areSame(_ first: JSONValue?, _ second: JSONValue?) -> Bool {
    guard let first, let second else { return first == nil && second == nil }
    return first.hasSameContent(as: second)
  }

  /// An object with a repeated or malformed name would lose something.
  private static func canBeRebuilt(_ value: JSONValue) -> Bool {
    let names = names(in: [value])
    return value.kind == .object && names.count == value.members.count
      && names.allSatisfy { value[$0] != nil }
  }

  private static func names(in objects: [JSONValue?]) -> [String] {
    var seen: Set<Bytes> = []
    return objects.flatMap { $0?.members.map(\.name) ?? [] }.filter { seen.insert(Bytes($0.utf8)).inserted }
  }
}

extension Bytes {
  /// Whether two versions say the same, however each is laid out.
  func isSameValue(as other: Bytes) -> Bool {
    JSONValue(trusted: self).hasSameContent(as: JSONValue(trusted: other), numbersByValue: true)
      || FileManifest.describeTheSameFile(self, other)
  }

  /// False for a stored file and a private record, which sync and migrations cannot look into.
  var isPlainDocument: Bool { FileContent(namedBy: self) == nil && !PrivateKeys.isSealed(self) }
}
