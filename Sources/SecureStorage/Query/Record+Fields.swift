import Formats
import FoundationEssentials

extension Record {
  /// A JSON object with only these fields, each under its dotted path: `{"age":4,"address.city":"Leeds"}`.
  /// An absent field is null, and one that is found in several elements of an array is an array.
  public func json(ofFields fields: [String]) throws -> Data {
    let document = JSONValue(trusted: Bytes(json))
    var object = [UInt8(ascii: "{")]
    for field in fields {
      if object.count > 1 { object.append(UInt8(ascii: ",")) }
      object.append(jsonString: field)
      object.append(UInt8(ascii: ":"))
      object += document.selecting(try JSONPath(field: field))?.bytes ?? Bytes("null".utf8)
    }
    return Data(object + [UInt8(ascii: "}")])
  }
}
