import Primitives

/// Something that an import assumed or passed over.
package struct ImportNote: Sendable, Equatable {
  package let text: String
  package let advice: ImportAdvice?

  package init(_ text: String, advice: ImportAdvice? = nil) {
    self.text = text
    self.advice = advice
  }

  /// The text, followed by the advice in plain words.
  package var sentences: String { advice.map { "\(text) \($0.hint)" } ?? text }
}

extension Array where Element == String {
  /// Such as `"a", "b" and "c"`.
  var quotedList: String {
    var names = prefix(100).map { "\"\($0.prefix(100))\"" }
    if count > names.count { names.append("\(count - names.count) more") }
    guard names.count > 1, let last = names.popLast() else { return names.joined() }
    return "\(names.joined(separator: ", ")) and \(last)"
  }
}
