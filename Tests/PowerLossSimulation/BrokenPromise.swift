/// The store did not do what its documentation says.
package struct BrokenPromise: Error, CustomStringConvertible {
  package let description: String

  package init(description: String) { self.description = description }

  package static func unless(_ isKept: Bool, _ description: @autoclosure () -> String) throws {
    if !isKept { throw BrokenPromise(description: description()) }
  }
}
