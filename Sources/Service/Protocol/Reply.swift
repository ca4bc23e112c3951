import FoundationEssentials
import Profiles

/// The answer to one request.
struct Reply: JSONWritable {
  let id: RequestID
  /// A result of nil is JSON's null.
  let outcome: Result<JSONFields?, Fault>
  /// Whether it tells of what records hold. Even a failure can.
  var disclosesContent: Bool = false

  func write(to json: inout Bytes) {
    var fields: JSONFields = ["jsonrpc": "2.0", "id": id]
    switch outcome {
    case .success(let result): fields.add("result", result)
    case .failure(let fault): fields.add("error", fault)
    }
    fields.write(to: &json)
  }
}

extension JSONFields {
  /// Adds `value` byte for byte. A line cannot carry line breaks, nor a member the space around it, so such a
  /// document is compacted there and comes exactly in `text` too.
  mutating func add(document: Data, alwaysAsText: Bool = false) {
    document.withUnsafeBytes { bytes in
      let isBare = JSON.isBareLine(bytes)
      add("value") { isBare ? $0.append(raw: bytes) : $0.append(compactJSON: bytes) }
      if alwaysAsText || !isBare { add("text") { $0.append(jsonString: bytes) } }
    }
  }
}
