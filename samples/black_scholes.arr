# The prices of European calls and puts, in one pass over the strikes.
#
#     arr run samples/black_scholes.arr 'strike=linspace(50, 150, 101)' years=0.5 -o calls.csv -o puts.csv

fn cdf(d) = 0.5 * (1 + erf(d / sqrt(2.0)))

# test: [40]; 42; 0.5; 0.1; 0.2 => [4.7594224]; [0.80859937]
# kernels: 1
fn main(strike: f64[n] = [80, 90, 100, 110, 120], spot: f64 = 100, years: f64 = 1,
        rate: f64 = 0.02, volatility: f64 = 0.3) {
  let spread = volatility * sqrt(years)
  let d1 = (log(spot / strike) + rate * years) / spread + spread / 2
  let cash = strike * exp(-rate * years)
  let call = spot * cdf(d1) - cash * cdf(d1 - spread)
  (call, call - spot + cash)
}
