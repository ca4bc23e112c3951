import Formats
import Foundation
import KeyFile
import Primitives
import SecureStorage

/// A parser, with valid inputs to start from and what must hold of whatever it accepts.
package struct FuzzTarget: Sendable {
  package struct Violation: Error {}

  package static let all: [FuzzTarget] = [
    json, keyFile, frame, page, expression, gzip, zip, sheet, typedTable, nestedJSON, request,
  ]

  package let name: String
  /// How many mutations of each seed the tests try. Slow parsers get fewer.
  package var mutationCount: Int = 2000
  /// False for a form in which a file that is cut short may still be valid.
  package var refusesPrefixes: Bool = true
  package let seeds: @Sendable () throws -> [Bytes]
  /// False if the parser refuses the input. Throws if it accepts it and then breaks a property.
  package let accepts: @Sendable (Bytes) throws -> Bool

  /// What is valid stays valid when compacted, and has the same names and values.
  static let json = FuzzTarget(name: "json") {
    [#"{"a": [1, -2.5e+3, true, null], "\u00e9\ud83d\ude00": {"b": "é\n"}}"#, "[[], {}]"].map {
      Bytes($0.utf8)
    }
  } accepts: { input in
    guard let value = try? JSONValue(validating: input) else { return false }
    var compact = Bytes()
    input.withUnsafeBytes { compact.append(compactJSON: $0) }
    guard try leaves(of: JSONValue(validating: compact)) == leaves(of: value) else { throw Violation() }
    return true
  }

  /// The checksum is put right first, or hardly any input would get past it.
  static let keyFile = FuzzTarget(name: "key-file") {
    let system = MemoryFileSystem()
    let context = KeyFileContext(
      path: "/key", storeDirectory: "/store", fileSystem: system, clock: SystemClock(), wait: .zero,
      warn: { _ in })
    let keys = try MasterKeys.create(context, storeID: UUID(), slot: .file, masterKey: nil)
    _ = try keys.addSlot(.passphrase(Secret("a passphrase"), cost: .cheapest))
    return [
      try Directory("/", on: system).open("key", for: .reading).read(count: 1 << 16).dropLast(SHA256.length)
    ]
  } accepts: { input in
    guard let file = try? SealedKeyFile(parsing: Secret(bytes: input + SHA256.hash(input))) else {
      return false
    }
    guard input.firstRange(of: file.storeID.bytes) != nil else { throw Violation() }
    return true
  }

  static let frame = FuzzTarget(name: "frame") {
    // A ledger with one witness, one change and one copy.
    var frame = Bytes(repeating: 1, count: 104) + [1] + Bytes(repeating: 2, count: 16)
    frame.append(integer: UInt32(1))
    for field in ["key", "value"] { frame.append(counted: Bytes(field.utf8)) }
    frame.append(integer: UInt32(1))
    frame += Bytes(repeating: 3, count: 16)
    frame.append(counted: Bytes("a sealed file".utf8))
    return [frame]
  } accepts: { input in
    guard let encoded = Parsers.frame(input) else { return false }
    guard input.starts(with: encoded) else { throw Violation() }
    return true
  }

  static let page = FuzzTarget(name: "page") {
    // A leaf and a branch, of three items each.
    let items: Bytes = (1...3).flatMap { (key: UInt8) -> Bytes in
      [0, 1, 0, 0, 0, 20, key] + Bytes(repeating: 7, count: 20)
    }
    return [0, 1].map { (level: UInt8) in
      var page: Bytes = [level, 0, 0, 0, 3]
      page.append(counted: items)
      return page
    }
  } accepts: { input in
    guard let encoded = Parsers.page(input) else { return false }
    let withoutPadding = encoded.reversed().drop { $0 == 0 }.reversed()
    guard input.starts(with: withoutPadding) else { throw Violation() }
    return true
  }

  private static func leaves(of value: JSONValue) -> [Bytes] {
    switch value.kind {
    case .object: value.members.flatMap { [Bytes($0.name.utf8)] + leaves(of: $0.value) }
    case .array: value.elements.flatMap(leaves)
    default: [value.stringBytes ?? value.bytes]
    }
  }
}
