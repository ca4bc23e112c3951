import FoundationEssentials
import Profiles

/// A request's parameters, by name. One that is null counts as absent.
struct Parameters {
  private let members: [String: JSONValue]

  /// An unknown name is refused: a misspelt `ifRevision` must not turn into a write without a check.
  init(_ json: JSONValue?, allowing names: [String]) throws(Fault) {
    // Some clients send an empty array where there are none.
    guard let json, json.kind != .array || json.elements(atMost: 0) == nil else {
      members = [:]
      return
    }
    guard let members = json.distinctMembers, members.keys.allSatisfy(names.contains) else {
      throw .invalidParameters(
        "Parameters go in an object, each once and under a known name.",
        hint: names.isEmpty ? "This takes none." : "This takes: \(names.joined(separator: ", ")).")
    }
    self.members = members
  }

  /// Nil if it is absent. `read` gives nil for a value that is not what `wanted` describes.
  func optional<Value>(_ name: String, _ wanted: @autoclosure () -> String, read: (JSONValue) -> Value?)
    throws(Fault) -> Value?
  {
    guard let json = members[name], json.kind != .null else { return nil }
    guard let value = read(json) else { throw .invalidParameters("\"\(name)\" must be \(wanted()).") }
    return value
  }

  /// For example `required("key", Parameters.text)`.
  func required<Value>(_ name: String, _ read: (Parameters) -> (String) throws -> Value?) throws -> Value {
    guard let value = try read(self)(name) else { throw Fault.invalidParameters("\"\(name)\" is missing.") }
    return value
  }

  func text(_ name: String) throws -> String? {
    try optional(name, "a string of at most \(ServiceLimits.textBytes) bytes", read: \.shortText)
  }

  func texts(_ name: String) throws -> [String]? {
    try optional(name, "an array of at most 64 strings") { json in
      guard json.kind == .array, let elements = json.elements(atMost: 64) else { return nil }
      let texts = elements.compactMap(\.shortText)
      return texts.count == elements.count ? texts : nil
    }
  }

  func isSet(_ name: String) throws -> Bool { try optional(name, "true or false", read: \.bool) ?? false }

  func number(_ name: String) throws -> Int? { try number(name, in: 0...Int.max) }

  func number(_ name: String, in range: ClosedRange<Int>) throws -> Int? {
    let bounds = range.upperBound == .max ? "" : " to \(range.upperBound)"
    return try optional(name, "a whole number from \(range.lowerBound)\(bounds)") { json in
      json.integer.flatMap(Int.init(exactly:)).flatMap { range.contains($0) ? $0 : nil }
    }
  }

  func revision(_ name: String) throws -> UInt64? { try number(name).map(UInt64.init(clamping:)) }

  func secret(_ name: String) throws -> Secret? {
    let wanted = "a string of at most \(Secret.maximumLength) bytes"
    guard var bytes = try optional(name, wanted, read: \.stringBytes) else { return nil }
    defer { bytes.withUnsafeMutableBytes { $0.wipe() } }
    guard bytes.count <= Secret.maximumLength else {
      throw Fault.invalidParameters("\"\(name)\" must be \(wanted).")
    }
    return try Secret(bytes: bytes)
  }

  func key() throws -> String { try required("key", Parameters.text) }

  /// The bytes of `value` as the request spells them, or the content of the string `text`.
  func document() throws -> Data {
    switch (members["value"], try optional("text", "a string", read: \.stringBytes)) {
    case (let value?, nil): return value.withUnsafeBytes { Data($0) }
    case (nil, let text?): return Data(text)
    default: throw Fault.invalidParameters(#"Give the document either as "value" or as "text"."#)
    }
  }
}

extension JSONValue {
  var shortText: String? { string.flatMap { $0.utf8.count <= ServiceLimits.textBytes ? $0 : nil } }
}
