import Formats
import FoundationEssentials
import Primitives

extension JSONWritable {
  /// The JSON with every control character escaped, so that it is safe on a terminal.
  var jsonText: String { String(decoding: jsonBytes, as: UTF8.self).escaped }
}

extension URL: JSONWritable {
  package func write(to json: inout Bytes) { absolutePath.write(to: &json) }
}
