import FoundationEssentials
import Primitives

/// A value that `--json` can print.
protocol JSONPrintable {
  var jsonText: String { get }
}

/// Fields in the order written: `["key": key, "revision": 3]`.
struct JSONFields: JSONPrintable, ExpressibleByDictionaryLiteral {
  private var fields: [(name: String, value: any JSONPrintable)]

  init(dictionaryLiteral fields: (String, any JSONPrintable)...) { self.fields = fields }

  mutating func add(_ name: String, _ value: any JSONPrintable) { fields.append((name, value)) }

  var jsonText: String {
    "{" + fields.map { $0.name.quoted + ":" + $0.value.jsonText }.joined(separator: ",") + "}"
  }
}

extension String: JSONPrintable { var jsonText: String { quoted } }
extension Bool: JSONPrintable { var jsonText: String { description } }
extension Int: JSONPrintable { var jsonText: String { description } }
extension Int64: JSONPrintable { var jsonText: String { description } }
extension UInt32: JSONPrintable { var jsonText: String { description } }
extension UInt64: JSONPrintable { var jsonText: String { description } }
extension UUID: JSONPrintable { var jsonText: String { text.quoted } }
extension Date: JSONPrintable { var jsonText: String { timestamp.quoted } }
extension URL: JSONPrintable { var jsonText: String { absolutePath.quoted } }

extension Optional: JSONPrintable where Wrapped: JSONPrintable {
  var jsonText: String { self?.jsonText ?? "null" }
}

extension Array: JSONPrintable where Element: JSONPrintable {
  var jsonText: String { "[" + map(\.jsonText).joined(separator: ",") + "]" }
}

extension Dictionary: JSONPrintable where Key == String, Value: JSONPrintable {
  var jsonText: String {
    sorted { $0.key < $1.key }.reduce(into: [:] as JSONFields) { $0.add($1.key, $1.value) }.jsonText
  }
}
