// Package ica does independent component analysis: it takes channels that are each a weighted sum
// of unknown sources, and recovers the sources.
//
// [Fit] works on a whole data set, such as EEG, sensor or financial series, by FastICA, extended Infomax,
// SOBI or plain PCA. Data is a gonum matrix with a row per sample and a column per channel. The [Model] that
// it returns transforms data, removes components, and says whether it can be trusted.
// [Kurtosis], [Negentropy], [MatchedCorrelation] and [Amari] measure the result.
//
// [FastICA] is the streaming form, an engine for package stream.
//
// No method recovers the order, sign or scale of the sources, more sources than channels, or sources
// that reach the channels at different times.
package ica
