import Primitives

/// A JSON object that wraps a list of records, as an API's page or a FHIR Bundle does. Finding one only
/// leads to advice; it never changes what is imported.
struct RecordEnvelope {
  private static let maximumDepth: Int = 4

  /// Where the records are.
  let path: String
  let isBundle: Bool

  /// Nil unless the value holds a list of objects to which the template gives keys. It may be cut short.
  init?(_ value: JSONValue, template: KeyTemplate?) {
    guard let template, !template.fields.isEmpty else { return nil }
    isBundle = Self.isBundle(value) && value["entry"] != nil
    guard let path = isBundle ? "entry.resource" : Self.list(in: value, template: template, depth: 1)?.path
    else { return nil }
    self.path = path
  }

  static func isBundle(_ value: JSONValue) -> Bool { value["resourceType"]?.string == "Bundle" }

  /// The name of a member that would have a key.
  static func memberWithKey(in value: JSONValue, template: KeyTemplate) -> String? {
    value.members.first { isPlainName($0.name) && hasKey($0.value, template) }?.name
  }

  /// The longest, since a page may list its links beside its records.
  private static func list(in value: JSONValue, template: KeyTemplate, depth: Int) -> (
    path: String, length: Int
  )? {
    var lists: [(path: String, length: Int)] = []
    for (name, member) in value.members where isPlainName(name) {
      if member.kind == .object && depth < maximumDepth {
        guard let inner = list(in: member, template: template, depth: depth + 1) else { continue }
        lists.append(("\(name).\(inner.path)", inner.length))
      } else if let first = member.firstElement {
        let step =
          hasKey(first, template) ? "" : memberWithKey(in: first, template: template).map { ".\($0)" }
        if let step { lists.append((name + step, member.withUnsafeBytes(\.count))) }
      }
    }
    return lists.max { $0.length < $1.length }
  }

  private static func hasKey(_ value: JSONValue, _ template: KeyTemplate) -> Bool {
    value.kind == .object && (try? template.key(for: value, number: 1)) != nil
  }

  /// The path goes into a message, which must hold no content and be safe to paste into a shell.
  private static func isPlainName(_ name: String) -> Bool {
    name.utf8.count <= 40 && name.utf8.first?.isDigit == false
      && name.utf8.allSatisfy { $0.isLetter || $0.isDigit || $0 == 0x5F || $0 == 0x2D }
  }
}

extension JSONValue {
  fileprivate var firstElement: JSONValue? {
    guard kind == .array else { return nil }
    return withUnsafeBytes { bytes in
      let start = RawText(bytes).skippingSpace(from: 1)
      return JSONValue(trusted: bytes.part(start..<RawText(bytes).endOfValue(at: start)).copied)
    }
  }
}
