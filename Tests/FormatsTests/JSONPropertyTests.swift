import Foundation
import Primitives
import TestSupport
import Testing

@testable import Formats

/// A random document that knows its own parts.
private indirect enum Tree: Equatable {
  case scalar(String)
  case string(Bytes)
  case array([Tree])
  case object(names: [String], values: [Tree])

  static func random(depth: Int, using random: inout SeededGenerator) -> Tree {
    let count = Int.random(in: 0...4, using: &random)
    switch Int.random(in: 0...(depth > 0 ? 4 : 1), using: &random) {
    case 0:
      let scalars = ["0", "-0", "1.10", "-12e+3", "1E400", "9007199254740993", "true", "false", "null"]
      return .scalar(scalars.randomElement(using: &random) ?? "0")
    case 1: return .string(Bytes(text(using: &random).utf8))
    case 2: return .array((0..<count).map { _ in .random(depth: depth - 1, using: &random) })
    default:
      return .object(
        names: (0..<count).map { text(using: &random) + String($0) },
        values: (0..<count).map { _ in .random(depth: depth - 1, using: &random) })
    }
  }

  private static func text(using random: inout SeededGenerator) -> String {
    let pieces = ["a", "plain text", "\"", "\\", "\n", "\0", "é", "€", "😀", "]", "{", ",", " ", "\u{7F}"]
    return (0..<Int.random(in: 0...5, using: &random)).compactMap { _ in pieces.randomElement(using: &random)
    }.joined()
  }

  init(_ value: JSONValue) {
    switch value.kind {
    case .string: self = .string(value.stringBytes ?? [])
    case .array: self = .array(value.elements.map(Tree.init))
    case .object:
      let names = value.members.map(\.name)
      self = .object(names: names, values: names.compactMap { value[$0].map(Tree.init) })
    default: self = .scalar(String(decoding: value.bytes, as: UTF8.self))
    }
  }

  func spelled(space: String) -> Bytes {
    func joined(_ parts: [Bytes], _ open: String, _ close: String) -> Bytes {
      let items = Bytes(parts.joined(separator: Bytes("\(space),\(space)".utf8)))
      return Bytes((open + space).utf8) + items + Bytes((space + close).utf8)
    }
    switch self {
    case .scalar(let text): return Bytes(text.utf8)
    case .string(let text):
      var bytes = Bytes()
      text.withUnsafeBytes { bytes.append(jsonString: $0) }
      return bytes
    case .array(let elements): return joined(elements.map { $0.spelled(space: space) }, "[", "]")
    case .object(let names, let values):
      let members = zip(names, values).map { name, value -> Bytes in
        let label: Bytes = Tree.string(Bytes(name.utf8)).spelled(space: "")
        return label + "\(space):\(space)".utf8 + value.spelled(space: space)
      }
      return joined(members, "{", "}")
    }
  }
}

/// RFC 8259 as a regular expression that folds a document up from its leaves: slow, but independent.
private func isJSON(_ bytes: Bytes) -> Bool {
  guard var text = String(validating: bytes, as: UTF8.self), !bytes.contains(1) else { return false }
  func fold(_ pattern: String, into mark: String) -> Bool {
    let folded = text.replacingOccurrences(of: pattern, with: mark, options: .regularExpression)
    defer { text = folded }
    return folded != text
  }
  _ = fold(#""([^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*""#, into: "\u{1}s")
  _ = fold(#"true|false|null|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?"#, into: "\u{1}v")
  _ = fold(#"[ \t\r\n]"#, into: "")
  while fold(#"\[(\x01.(,\x01.)*)?\]|\{(\x01s:\x01.(,\x01s:\x01.)*)?\}"#, into: "\u{1}v") {}
  return text == "\u{1}v" || text == "\u{1}s"
}

struct JSONPropertyTests {
  @Test(arguments: [1, 2, 3] as [UInt64])
  func aDocumentReadsBackAsItsParts(seed: UInt64) throws {
    var random = SeededGenerator(seed: seed)
    for _ in 0..<100 {
      let tree = Tree.random(depth: 4, using: &random)
      let spaced = tree.spelled(space: " \r\n\t")
      #expect(Tree(try JSONValue(validating: spaced)) == tree)
      var compact = Bytes()
      spaced.withUnsafeBytes { compact.append(compactJSON: $0) }
      #expect(compact == tree.spelled(space: ""))
    }
  }

  @Test(arguments: [4, 5, 6] as [UInt64])
  func aCutDocumentOnlyEverEndsEarly(seed: UInt64) {
    var random = SeededGenerator(seed: seed)
    for _ in 0..<30 {
      let bytes = Tree.array([.random(depth: 3, using: &random)]).spelled(space: " ")
      for length in 1..<bytes.count {
        #expect(
          failure { try JSON.validate(Bytes(bytes[..<length])) }?.message.contains("ends before") == true)
      }
    }
  }

  @Test(arguments: [7, 8, 9] as [UInt64])
  func aChangedDocumentIsJudgedAsTheGrammarJudgesIt(seed: UInt64) throws {
    var random = SeededGenerator(seed: seed)
    let replacements = Bytes("\"\\[]{},:0-.eu \n".utf8) + [0, 0x80, 0xC3, 0xFF]
    let path = try #require(JSONPath("0.a"))
    for _ in 0..<400 {
      var bytes = Tree.random(depth: 3, using: &random).spelled(space: "")
      let place = Int.random(in: bytes.indices, using: &random)
      let removed = Int.random(in: 0...1, using: &random)
      bytes.replaceSubrange(place..<place + removed, with: replacements.shuffled(using: &random).prefix(1))
      #expect((failure { try JSON.validate(bytes) } == nil) == isJSON(bytes), "\(bytes.hex)")
      // Whatever the verdict, reading the bytes must end, and without a trap.
      _ = (Tree(JSONValue(trusted: bytes)), JSONValue(trusted: bytes).values(at: path))
    }
  }
}
