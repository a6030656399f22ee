package summary

import (
	"math"
	"slices"
	"time"
)

// moments keeps a mean and a variance by Welford's method.
type moments struct {
	count         int
	average, sum2 float64
	// total is kept beside them because an infinite value turns the running average into NaN.
	total float64
}

func (m *moments) add(x float64) {
	m.count++
	m.total += x
	step := x - m.average
	m.average += step / float64(m.count)
	m.sum2 += step * (x - m.average)
}

func (m *moments) mean() float64 {
	if math.IsNaN(m.average) || math.IsInf(m.average, 0) {
		return m.total / float64(m.count)
	}
	return m.average
}

// A Series averages values in the units that vary independently. Measuring one
// seed again, or running many seeds on one replicate, gives no new draw: counted
// as one, it would shrink the standard error for nothing.
type Series struct {
	count               int
	seed, candidate     int
	inSeed, inCandidate moments
	seeds, candidates   moments
}

// Add takes values in order of candidate and seed.
func (s *Series) Add(candidate, seed int, x float64) {
	if candidate != s.candidate {
		s.endCandidate()
	} else if seed != s.seed {
		s.endSeed()
	}
	s.candidate, s.seed = candidate, seed
	s.count++
	s.inSeed.add(x)
}

func (s *Series) endSeed() {
	if s.inSeed.count > 0 {
		s.seeds.add(s.inSeed.mean())
		s.inCandidate.add(s.inSeed.mean())
		s.inSeed = moments{}
	}
}

func (s *Series) endCandidate() {
	if s.endSeed(); s.inCandidate.count > 0 {
		s.candidates.add(s.inCandidate.mean())
		s.inCandidate = moments{}
	}
}

// Metric ends the series, and describes it.
func (s *Series) Metric() Metric {
	s.endCandidate()
	draws := s.seeds
	if s.candidates.count > 1 {
		draws = s.candidates
	}
	metric := Metric{Count: s.count, Mean: Number(draws.mean())}
	if n := float64(draws.count); n > 1 {
		metric.StandardError = new(Number(math.Sqrt(draws.sum2 / (n - 1) / n)))
	}
	return metric
}

func describeTimes(times []time.Duration, draws *Series) *Time {
	if len(times) == 0 {
		return nil
	}
	slices.Sort(times)
	metric := draws.Metric()
	described := &Time{
		Count: len(times), Median: quantile(times, 0.5), LowerQuartile: quantile(times, 0.25), UpperQuartile: quantile(times, 0.75),
		Min: times[0], Max: times[len(times)-1], Mean: nanoseconds(float64(metric.Mean)),
	}
	if metric.StandardError != nil {
		described.StandardError = new(nanoseconds(float64(*metric.StandardError)))
	}
	return described
}

// quantile interpolates linearly, as NumPy and R do by default.
func quantile(sorted []time.Duration, p float64) time.Duration {
	whole, fraction := math.Modf(p * float64(len(sorted)-1))
	low, high := sorted[int(whole)], sorted[min(int(whole)+1, len(sorted)-1)]
	return low + nanoseconds(fraction*float64(high-low))
}

func nanoseconds(x float64) time.Duration { return time.Duration(math.Round(x)) }
